// The compiled forms of writer.cu, which are built into the library.
#pragma once

#include <string>
#include <string_view>

namespace devprint::cuda {

constexpr const char* writer_function = "devprint_vprintf_v1";
constexpr const char* writer_state = "devprint_state_v1";

// The global of a module that uses the device headers, which have a writer of their own.
constexpr const char* headers_state = "_ZN8devprint6detail19devprint_headers_v1ILi0EEE";

// A relocatable cubin that runs on `architecture` (90 for sm_90). Throws refusal if there is none.
std::string writer_cubin(unsigned architecture);

std::string writer_ptx();

// All of those, as a unit that the driver can link.
const void* writer_fatbin();

}  // namespace devprint::cuda
