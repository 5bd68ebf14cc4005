// Taps the stdio calls that write to stdout without naming it.
#pragma once

#include "sources/tap/tap.hpp"

namespace devprint::opencl {

// NOLINTBEGIN(modernize-avoid-variadic-functions): these stand in for C's
// `Runtime::prints` says whether the code at a return address is writing a kernel's text.
template <class Runtime>
struct stdout_calls {
  static int print(const void* caller, const char* format, va_list arguments) {
    return Runtime::prints(caller) ? tap_of<Runtime>().print(stdout, format, arguments)
                                   : std::vprintf(format, arguments);
  }
  template <class... Flag>
  static int printf(Flag... /*flag*/, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = print(__builtin_return_address(0), format, arguments);
    va_end(arguments);
    return result;
  }
  static int putchar(int code) {
    return Runtime::prints(__builtin_return_address(0))
               ? detail::stdio_calls<Runtime>::fputc(code, stdout)
               : std::putchar(code);
  }
};
// NOLINTEND(modernize-avoid-variadic-functions)

template <class Runtime>
void tap_stdout_calls(const void* library) {
  using calls = stdout_calls<Runtime>;
  int (*const plain)(const char*, ...) = calls::template printf<>;
  int (*const checked)(int, const char*, ...) = calls::template printf<int>;
  redirect_imports(library, std::array{redirect("printf", plain), redirect("__printf_chk", checked),
                                       redirect("putchar", calls::putchar)});
}

}  // namespace devprint::opencl
