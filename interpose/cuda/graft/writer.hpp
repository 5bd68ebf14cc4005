// The compiled forms of writer.cu, which are built into the library.
#pragma once

#include <string>
#include <string_view>

namespace devprint::cuda {

constexpr const char* writer_function = "devprint_vprintf_v1";
constexpr const char* trap_function = "devprint_trap_v1";
constexpr const char* writer_global = "devprint_state_v1";

// How the undefined symbols begin by which one of the writer's steps names the next.
constexpr std::string_view jump_prefix = "jump_to_";

// The global of a module that uses the device headers, which have a writer of their own.
constexpr const char* headers_global = "_ZN8devprint6detail19devprint_headers_v2ILi0EEE";
// That of a module that was built with the headers of wire version 1.
constexpr const char* earlier_headers_global = "_ZN8devprint6detail19devprint_headers_v1ILi0EEE";
// Part of that writer's name.
constexpr std::string_view headers_function = "_ZN8devprint6detail7message10send_chunk";

// A relocatable cubin that runs on `architecture` (90 for sm_90). Throws refusal if there is none.
std::string writer_cubin(unsigned architecture);

}  // namespace devprint::cuda
