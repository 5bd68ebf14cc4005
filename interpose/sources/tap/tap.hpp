// The tap: catches what a GPU runtime writes to stdout and stderr through stdio, and only that.
#pragma once

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "core/origin.hpp"
#include "hooks/imports.hpp"
#include "host/text_buffer.hpp"
#include "support/process_local.hpp"

namespace devprint {

// As append_formatted. A runtime prints a conversion at a time, and most of those cost less than
// setting up vsnprintf does.
int append_piece(text_buffer& out, const char* format, va_list arguments);

// A runtime may have just written into the format, which would stall the wide loads of strcmp.
inline bool is_format(const char* format, std::string_view wanted) {
  for (const char each : wanted) {
    if (*format++ != each) return false;
  }
  return *format == '\0';
}

struct tap_rules {
  // The runtime calls fflush after each burst, so its stdout lines can wait for that.
  bool runtime_flushes = false;
  void (*before_text)(stream) = nullptr;
  // Sees each formatted write to stdout first, and returns whether that is the end of it.
  bool (*intercept)(const char* format, va_list arguments) = nullptr;
  // Takes each piece of stdout text at once, in place of the tap's own joining and outside its
  // lock. A piece may be empty.
  void (*divert)(std::string_view text) = nullptr;
};

// Joins one runtime's writes into lines. It cannot tell device threads apart. Thread-safe.
class tap {
 public:
  explicit tap(const tap_rules& rules) : rules_(rules) {}

  // As the stdio functions, which are called instead for any other file.
  int print(FILE* file, const char* format, va_list arguments);
  bool write(FILE* file, std::string_view text);
  int flush(FILE* file);

  // Writes what there is of the open lines.
  void flush();

 private:
  template <class Append>
  void add(stream which, Append append_text);
  void pass_on(stream which, size_t size);

  tap_rules rules_;
  std::mutex mutex_;
  std::array<text_buffer, 2> pending_;
};

template <class Runtime>
struct runtime_tap : tap {
  runtime_tap() : tap(Runtime::rules) {}
};

// `Runtime` has a static tap_rules member named `rules`.
template <class Runtime>
tap& tap_of() {
  return process_local<runtime_tap<Runtime>>();
}

namespace detail {

// NOLINTBEGIN(cert-dcl50-cpp): these stand in for C's variadic functions
template <class Runtime>
struct stdio_calls {
  static int vfprintf(FILE* file, const char* format, va_list arguments) {
    return tap_of<Runtime>().print(file, format, arguments);
  }
  static int vfprintf_chk(FILE* file, int /*flag*/, const char* format, va_list arguments) {
    return vfprintf(file, format, arguments);
  }
  static int fprintf(FILE* file, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = vfprintf(file, format, arguments);
    va_end(arguments);
    return result;
  }
  static int fprintf_chk(FILE* file, int /*flag*/, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = vfprintf(file, format, arguments);
    va_end(arguments);
    return result;
  }
  static size_t fwrite(const char* data, size_t size, size_t count, FILE* file) {
    return tap_of<Runtime>().write(file, {data, size * count})
               ? count
               : std::fwrite(data, size, count, file);
  }
  static int fputs(const char* text, FILE* file) {
    return tap_of<Runtime>().write(file, text) ? 1 : std::fputs(text, file);
  }
  static int fputc(int code, FILE* file) {
    const auto character = static_cast<char>(code);
    return tap_of<Runtime>().write(file, {&character, 1}) ? static_cast<unsigned char>(code)
                                                          : std::fputc(code, file);
  }
  static int fflush(FILE* file) { return tap_of<Runtime>().flush(file); }
  static void abort() {
    tap_of<Runtime>().flush();
    std::abort();
  }
};
// NOLINTEND(cert-dcl50-cpp)

}  // namespace detail

// Taps the library that contains `address`. Doing so again is harmless.
template <class Runtime>
void tap_library(const void* address) {
  using calls = detail::stdio_calls<Runtime>;
  const std::array redirects = {
      redirect("vfprintf", calls::vfprintf), redirect("__vfprintf_chk", calls::vfprintf_chk),
      redirect("fprintf", calls::fprintf),   redirect("__fprintf_chk", calls::fprintf_chk),
      redirect("fwrite", calls::fwrite),     redirect("fputs", calls::fputs),
      redirect("fputc", calls::fputc),       redirect("putc", calls::fputc),
      redirect("_IO_putc", calls::fputc),    redirect("fflush", calls::fflush),
      redirect("abort", calls::abort),
  };
  redirect_imports(address, redirects);
}

}  // namespace devprint
