#include "opencl/taps.hpp"

#include <link.h>
#include <unistd.h>

#include "hooks/real_dlsym.hpp"
#include "hooks/tap.hpp"
#include "opencl/collector.hpp"
#include "opencl/signals.hpp"
#include "output/notice.hpp"

namespace devprint::opencl {
namespace {

template <framing Unit>
void collect(std::string_view text) {
  // A kernel that runs on the host takes the process with it when it faults.
  if (Unit != framing::device_piece)
    call_before_crash([] { process_local<collector>().deliver_after_fault(); });
  guarded([&] { process_local<collector>().add(text, Unit); });
}

// The most that the runtime writes at once; it has cut a write of this size short.
template <framing Unit>
std::atomic<size_t> capacity_of = SIZE_MAX;

template <framing Unit>
ssize_t write_call(int descriptor, const char* data, size_t size) {
  if (descriptor != STDOUT_FILENO) return write(descriptor, data, size);
  collect<Unit>({data, size});
  if (size == capacity_of<Unit>) {
    guarded([&] {
      notice(
          "OpenCL output was lost: PoCL's printf buffer of {} KiB, which also holds devprint's "
          "tags, is full (--grouping arrival adds no tags)",
          size >> 10);
    });
  }
  return static_cast<ssize_t>(size);
}

// NOLINTBEGIN(modernize-avoid-variadic-functions): these stand in for C's
// The calls that write to stdout without naming it. `Runtime::prints` says whether the code at a
// return address is writing a kernel's text.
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

// Oclgrind writes literal text to std::cout and conversions with printf. Its reports use the same
// calls and others besides, so only those from the function that simulates printf are taken.
struct oclgrind {
  static constexpr tap_rules rules = {.divert = collect<framing::host_piece>};
  static constexpr const char* printf_symbol =
      "_ZN8oclgrind16WorkItemBuiltins14printf_builtinEPNS_8WorkItemEPKN4llvm8CallInstERKNSt7__cxx11"
      "12basic_stringIcSt11char_traitsIcESaIcEEESE_RNS_10TypedValueEPv";
  static constexpr const char* put_symbol = "_ZNSo3putEc";
  static constexpr const char* insert_symbol =
      "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l";

  // The stream belongs to the program's libstdc++, and so must these.
  static inline void* (*real_put)(void*, char) = nullptr;
  static inline void* (*real_insert)(void*, const char*, ssize_t) = nullptr;
  static inline uintptr_t printf_start = 0;
  static inline size_t printf_size = 0;

  static bool prints(const void* caller) {
    return reinterpret_cast<uintptr_t>(caller) - printf_start < printf_size;
  }
  static void* put(void* stream, char character) {
    if (!prints(__builtin_return_address(0))) return real_put(stream, character);
    rules.divert({&character, 1});
    return stream;
  }
  static void* insert(void* stream, const char* text, ssize_t size) {
    if (!prints(__builtin_return_address(0))) return real_insert(stream, text, size);
    rules.divert({text, static_cast<size_t>(size)});
    return stream;
  }

  static bool tap(const loaded_library& library) {
    // It stays open, as we will call into it.
    void* const handle = dlopen(library.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    void* const function = handle != nullptr ? real_dlsym()(handle, printf_symbol) : nullptr;
    Dl_info place{};
    void* symbol = nullptr;
    if (function == nullptr || dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) == 0)
      return false;
    printf_start = reinterpret_cast<uintptr_t>(function);
    printf_size = static_cast<const Elf64_Sym*>(symbol)->st_size;
    real_put = reinterpret_cast<decltype(real_put)>(real_dlsym()(handle, put_symbol));
    real_insert = reinterpret_cast<decltype(real_insert)>(real_dlsym()(handle, insert_symbol));
    redirect_imports(function,
                     std::array{redirect(put_symbol, put), redirect(insert_symbol, insert)});
    tap_stdout_calls<oclgrind>(function);
    return true;
  }
};

struct nvidia {
  static inline std::atomic<size_t> empty_conversions;
  static constexpr tap_rules rules = {
      .result_of_print =
          [](const char* /*format*/, va_list /*arguments*/, int length) {
            if (length == 0) ++empty_conversions;
            return length;
          },
      .divert = collect<framing::device_piece>,
  };

  static bool prints(const void* /*caller*/) { return true; }
  static int puts(const char* text) {
    rules.divert(text);
    rules.divert("\n");
    return 1;
  }
};

template <framing Unit>
size_t tap_write(const void* library) {
  return redirect_imports(library, std::array{redirect("write", write_call<Unit>)});
}

// PoCL compiles each kernel to a library, and opens it by its full path.
void* open_kernel(const char* path, int mode) {
  void* const handle = dlopen(path, mode);
  link_map* library = nullptr;
  if (handle != nullptr && path != nullptr &&
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) == 0)
    guarded([&] { tap_write<framing::host_call>(library->l_ld); });
  return handle;
}

}  // namespace

bool tap_pocl(int major_version, size_t buffer_size) {
  if (major_version < 3 || major_version == 4 || major_version > 7) return false;
  const bool core_formats = major_version == 7;
  capacity_of<framing::whole_groups> = buffer_size;
  capacity_of<framing::host_call> = core_formats ? 64 << 10 : buffer_size;
  size_t count = 0;
  for (const loaded_library& each : libraries_named("libpocl.")) {
    count += core_formats
                 ? tap_write<framing::host_call>(each.address)
                 : redirect_imports(each.address, std::array{redirect("dlopen", open_kernel)});
  }
  if (core_formats || count == 0) return count != 0;
  const auto drivers = libraries_named("libpocl-devices-");
  for (const loaded_library& each : drivers) tap_write<framing::whole_groups>(each.address);
  return !drivers.empty();
}

bool tap_oclgrind() {
  static const bool found = std::ranges::any_of(libraries_named("liboclgrind"), oclgrind::tap);
  return found;
}

bool tap_nvidia() {
  const auto libraries = libraries_named("libnvidia-opencl.");
  for (const loaded_library& each : libraries) {
    tap_library<nvidia>(each.address);
    tap_stdout_calls<nvidia>(each.address);
    redirect_imports(each.address,
                     std::array{redirect("puts", nvidia::puts),
                                redirect("write", write_call<framing::device_piece>)});
  }
  return !libraries.empty();
}

size_t empty_nvidia_conversions() { return nvidia::empty_conversions; }

}  // namespace devprint::opencl
