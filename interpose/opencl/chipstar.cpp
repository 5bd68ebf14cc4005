#include "opencl/chipstar.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace devprint::opencl {

// Not just the hook's caller: that is an inline function of OpenCL's C++ header, which any library
// may have supplied.
bool is_called_by_chipstar() {
  std::array<void*, 16> frames{};
  const auto count = static_cast<size_t>(backtrace(frames.data(), frames.size()));
  return std::ranges::any_of(std::span(frames).first(count), [](const void* code) {
    Dl_info place{};
    return dladdr(code, &place) != 0 &&
           std::string_view(place.dli_fname).find("libCHIP.so") != std::string_view::npos;
  });
}

}  // namespace devprint::opencl
