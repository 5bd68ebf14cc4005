#include "opencl/taps.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <memory>

#include "hooks/real_dlsym.hpp"
#include "opencl/binary_store.hpp"
#include "opencl/collector.hpp"
#include "opencl/signals.hpp"
#include "opencl/stdout_calls.hpp"
#include "output/notice.hpp"

namespace devprint::opencl {
namespace {

// The most that PoCL writes at once; it has cut a write of this size short.
std::atomic<size_t> call_capacity = SIZE_MAX;
std::atomic<size_t> buffer_capacity = SIZE_MAX;

void report_full_buffer(size_t size, std::string_view verdict = "was") {
  notice(
      "OpenCL output {} lost: PoCL's printf buffer of {} KiB, which also holds devprint's tags, is "
      "full (--grouping arrival adds no tags)",
      verdict, size >> 10);
}

void collect_call(std::string_view text) {
  deliver_before_crash();
  process_local<collector>().add_call(text);
  if (text.size() == call_capacity) report_full_buffer(text.size());
}

void collect_groups(std::string_view text) {
  deliver_before_crash();
  const bool full = text.size() == buffer_capacity;
  process_local<collector>().add_groups(full ? without_cut_tag(text, marker()) : text);
  if (full) report_full_buffer(text.size());
}

template <void (*Collect)(std::string_view)>
ssize_t write_call(int descriptor, const char* data, size_t size) {
  if (descriptor != STDOUT_FILENO) return write(descriptor, data, size);
  guarded([&] { Collect({data, size}); });
  return static_cast<ssize_t>(size);
}

template <void (*Collect)(std::string_view)>
size_t tap_write(const void* library) {
  return redirect_imports(library, std::array{redirect("write", write_call<Collect>)});
}

std::atomic<size_t> empty_pieces;

void collect_piece(std::string_view text) {
  if (text.empty()) {
    ++empty_pieces;
  } else {
    process_local<collector>().add_piece(text);
  }
}

struct nvidia {
  static constexpr tap_rules rules = {.divert = collect_piece};

  static bool prints(const void* /*caller*/) { return true; }
  static int puts(const char* text) {
    tap_of<nvidia>().write(stdout, text);
    tap_of<nvidia>().write(stdout, "\n");
    return 1;
  }
};

constexpr const char* format_entry_symbol = "pocl_flush_printf_buffer";
std::atomic<void (*)(const char*, uint32_t)> pocl_format_entry;

// PoCL 7 formats each call at once, yet frees a thread's buffer only when the launch ends. A call
// that finds no room is dropped without a sign, so the last calls that fit are the only warning.
void format_entry(const char* entry, uint32_t size) {
  static thread_local const char* first = nullptr;
  static thread_local const char* latest = nullptr;
  if (first == nullptr || entry <= latest) first = entry;
  latest = entry;
  pocl_format_entry.load(std::memory_order_relaxed)(entry, size);
  const auto used = static_cast<size_t>(entry - first);
  if (used + call_capacity > buffer_capacity)
    guarded([] { report_full_buffer(buffer_capacity, "may be"); });
}

// PoCL compiles each kernel to a library, and opens it by its full path.
void* open_kernel(const char* path, int mode) {
  void* const handle = dlopen(path, mode);
  link_map* library = nullptr;
  if (handle == nullptr || path == nullptr ||
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0)
    return handle;
  guarded([&] {
    if (pocl_format_entry == nullptr) {
      tap_write<collect_call>(library->l_ld);
    } else {
      redirect_imports(library->l_ld, std::array{redirect(format_entry_symbol, format_entry)});
    }
  });
  return handle;
}

// A thread of PoCL's takes its driver's lock to get more work-groups.
int lock_in_driver(pthread_mutex_t* mutex) {
  launch_ledger::note_scheduling();
  return pthread_mutex_lock(mutex);
}

}  // namespace

bool tap_pocl(int major_version, size_t buffer_size) {
  if (major_version < 3 || major_version == 4 || major_version > 7) return false;
  const bool core_formats = major_version == 7;
  buffer_capacity = buffer_size;
  call_capacity = core_formats ? 64 << 10 : buffer_size;
  size_t count = 0;
  for (const loaded_library& each : libraries_named("libpocl.")) {
    const size_t opens =
        redirect_imports(each.address, std::array{redirect("dlopen", open_kernel)});
    count += core_formats ? tap_write<collect_call>(each.address) : opens;
    if (!core_formats) continue;
    const std::unique_ptr<void, int (*)(void*)> handle(
        dlopen(each.path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    if (handle != nullptr)
      pocl_format_entry = reinterpret_cast<void (*)(const char*, uint32_t)>(
          real_dlsym()(handle.get(), format_entry_symbol));
  }
  if (count == 0) return false;
  const auto drivers = libraries_named("libpocl-devices-");
  for (const loaded_library& each : drivers) {
    redirect_imports(each.address, std::array{redirect("pthread_mutex_lock", lock_in_driver)});
    if (!core_formats) tap_write<collect_groups>(each.address);
  }
  return core_formats || !drivers.empty();
}

bool tap_nvidia() {
  const auto libraries = libraries_named("libnvidia-opencl.");
  for (const loaded_library& each : libraries) {
    tap_library<nvidia>(each.address);
    tap_stdout_calls<nvidia>(each.address);
    redirect_imports(each.address, std::array{redirect("puts", nvidia::puts)});
    tap_write<collect_piece>(each.address);
  }
  return !libraries.empty();
}

size_t empty_nvidia_conversions() { return empty_pieces; }

}  // namespace devprint::opencl
