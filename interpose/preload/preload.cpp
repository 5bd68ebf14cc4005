// libdevprint.so. It is in every child process, so it has no constructor and uses only libc. It
// loads the core library when a program first looks up or calls a GPU function.
#include <link.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "hooks/core.hpp"
#include "preload/endings.hpp"
#include "preload/entry_points.hpp"
#include "preload/exports.hpp"
#include "preload/providers.hpp"
#include "preload/routes.hpp"

namespace devprint {
namespace {

using path = std::array<char, PATH_MAX>;

// Beside this library's real file, though it was named by a link or a relative path and the program
// has changed directory since.
void* open_core() {
  path origin{};
  path file{};
  path resolved{};
  link_map* const self = this_library();
  const char* const slash = std::strrchr(self->l_name, '/');
  if (slash == nullptr || dlinfo(self, RTLD_DI_ORIGIN, origin.data()) != 0 ||
      std::snprintf(file.data(), file.size(), "%s%s", origin.data(), slash) >= PATH_MAX ||
      realpath(file.data(), resolved.data()) == nullptr) {
    return nullptr;
  }
  *std::strrchr(resolved.data(), '/') = '\0';
  if (std::snprintf(file.data(), file.size(), "%s/" DEVPRINT_CORE_PATH, resolved.data()) >=
      PATH_MAX)
    return nullptr;
  return dlopen(file.data(), RTLD_NOW | RTLD_LOCAL);
}

// Takes no lock, which could deadlock against the loader's: racing threads open the same library.
const core_api* core() {
  static const core_api* cached = nullptr;
  static bool failed = false;
  const core_api* found = __atomic_load_n(&cached, __ATOMIC_ACQUIRE);
  if (found != nullptr || __atomic_load_n(&failed, __ATOMIC_RELAXED)) return found;
  const int saved = errno;
  if (void* library = open_core())
    found = static_cast<const core_api*>(real_dlsym()(library, "devprint_core"));
  if (found == nullptr) {
    const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread in glibc
    std::fprintf(stderr, "devprint: inactive: %s\n",
                 cause != nullptr ? cause : "cannot find " DEVPRINT_CORE_PATH);
    __atomic_store_n(&failed, true, __ATOMIC_RELAXED);
  } else {
    send_endings_to(*found);
  }
  __atomic_store_n(&cached, found, __ATOMIC_RELEASE);
  errno = saved;
  return found;
}

void* wrap(const char* symbol, void* real) {
  return core() != nullptr ? core()->wrap(symbol, real) : real;
}

// Set if this library was not preloaded, and has been put in place by attach_late().
void (*redirect_new_libraries)() = nullptr;

// The loader binds a symbol to the first library that has it.
bool is_behind_a_provider() {
  for (const link_map* object = this_library(); object != nullptr; object = object->l_prev) {
    for (const char* provider : {"/libc.so", "/libcuda.so", "/libamdhip64", "/libOpenCL"}) {
      if (std::strstr(object->l_name, provider) != nullptr) return true;
    }
  }
  return false;
}

// Returns whether this call installed the hooks.
bool attach_if_late() {
  static bool has_tried = false;
  if (__atomic_exchange_n(&has_tried, true, __ATOMIC_RELAXED) || !is_behind_a_provider() ||
      core() == nullptr)
    return false;
  __atomic_store_n(&redirect_new_libraries,
                   core()->attach_late(reinterpret_cast<void*>(devprint_dlsym)), __ATOMIC_RELEASE);
  return true;
}

// Where the program's look-ups go: to a later preload's dlsym, if there is one, or else to libc's.
dlsym_function next_dlsym() {
  static void* cached = nullptr;
  void* found = __atomic_load_n(&cached, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = real_dlsym()(RTLD_NEXT, "dlsym");
    __atomic_store_n(&cached, found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<dlsym_function>(found);
}

void* find_nothing(void* /*handle*/, const char* symbol) {
  return real_dlsym()(RTLD_NEXT, symbol);  // fails, and so sets dlerror
}

// The stub of dlsym jumps here, so the return address is in the library that asks.
void* find_and_wrap(void* handle, const char* symbol) {
  void* found = next_dlsym()(handle, symbol);
  if (found == nullptr) return nullptr;
  if (!is_ours(found)) {
    found = wrap(symbol, found);
  } else if (find_any(symbol) == nullptr) {
    return find_nothing(handle, symbol);
  } else if (void* const stub = route(image_at(__builtin_return_address(0)), {symbol}, false)) {
    found = stub;
  }
  clear_dlerror();
  return found;
}

template <intptr_t Result>
intptr_t fail() {
  return Result;
}

// What stands in for a function that a program calls through a weak reference, with no runtime.
auto failure_of(std::string_view symbol) -> intptr_t (*)() {
  constexpr int not_initialized = 3;  // in CUDA and in HIP
  constexpr int invalid_platform = -32;
  if (!symbol.starts_with("cl")) return fail<not_initialized>;
  const bool returns_pointer = symbol.starts_with("clCreateProgram") ||
                               symbol.starts_with("clEnqueueMap") || symbol == "clLinkProgram" ||
                               symbol == "clCreateKernel" || symbol == "clCloneKernel";
  return returns_pointer ? fail<0> : fail<invalid_platform>;
}

}  // namespace
}  // namespace devprint

void* devprint_bind(devprint::entry_point* entry) {
  void* const real = devprint::resolve(*entry);
  void* const target = real != nullptr
                           ? devprint::wrap(entry->symbol, real)
                           : reinterpret_cast<void*>(devprint::failure_of(entry->symbol));
  if (real != nullptr) __atomic_store_n(&entry->target, target, __ATOMIC_RELEASE);
  devprint::clear_dlerror();
  return target;
}

devprint::dlsym_function devprint_choose_dlsym(void* handle, const char* symbol) {
  const auto catch_up = __atomic_load_n(&devprint::redirect_new_libraries, __ATOMIC_ACQUIRE);
  if (catch_up != nullptr) catch_up();
  if (devprint::exported_entry(symbol) == nullptr) return devprint::next_dlsym();
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) return devprint::find_and_wrap;
  if (catch_up != nullptr) return devprint::next_dlsym();
  if (handle == RTLD_DEFAULT && devprint::binds_to_us(symbol)) return devprint::find_and_wrap;
  // These may find our export by themselves, which must not look like a GPU where there is none.
  return devprint::find_any(symbol) != nullptr ? devprint::next_dlsym() : devprint::find_nothing;
}

void devprint_attach_v1() { devprint::attach_if_late(); }

const devprint_api* devprint_api_v1() {
  devprint::attach_if_late();
  return devprint::core() != nullptr ? devprint::core()->api : nullptr;
}

const char* devprint_python_start() {
  const bool attached = devprint::attach_if_late();
  return devprint::core() != nullptr ? devprint::core()->start_python(attached) : nullptr;
}

void devprint_python_flush(bool wait) {
  if (const devprint::core_api* core = devprint::core()) core->flush(wait);
}
