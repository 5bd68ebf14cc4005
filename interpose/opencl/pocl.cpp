#include "opencl/pocl.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "hooks/imports.hpp"
#include "opencl/binary_store.hpp"
#include "opencl/collector.hpp"
#include "opencl/pocl_buffer.hpp"
#include "options/options.hpp"
#include "support/notice.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::opencl {
namespace {

// The most that PoCL writes at once; it has cut a write of this size short.
std::atomic<size_t> call_capacity = SIZE_MAX;
std::atomic<size_t> buffer_capacity = SIZE_MAX;

void report_full_buffer(size_t size, std::string_view verdict = "was") {
  notice_loss("OpenCL output {} lost: PoCL's printf buffer of {} KiB is full", verdict, size >> 10);
}

void collect_call(std::string_view text) {
  process_local<collector>().add_call(text);
  if (text.size() == call_capacity) report_full_buffer(text.size());
}

void collect_groups(std::string_view text) {
  const bool full = text.size() == buffer_capacity;
  process_local<collector>().add_groups(full ? without_cut_tag(text, marker()) : text);
  if (full) report_full_buffer(text.size());
}

// PoCL 3's drivers write nothing else to stdout, and always from the start of the buffer.
void collect_logged_groups(std::string_view text) {
  const call_log calls({const_cast<char*>(text.data()), buffer_capacity}, text.size());
  // SPIR-V has its tags in the text.
  if (calls.empty() || text.find(marker()) != std::string_view::npos) {
    collect_groups(text);
  } else {
    process_local<collector>().add_groups(calls);
  }
  // Text at the very top hides whether there was a log.
  if (calls.is_cut_short() && text.size() != buffer_capacity &&
      process_local<collector>().ledger().observe().any_running()) {
    notice(
        "an OpenCL launch's lines may interleave, because its text has left no room for tags in "
        "PoCL's printf buffer of {} KiB",
        buffer_capacity >> 10);
  }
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

constexpr const char* format_entry_symbol = "pocl_flush_printf_buffer";
std::atomic<void (*)(const char*, uint32_t)> pocl_format_entry;

// A call that finds no room is dropped without a sign. So should PoCL's entries not be freed, the
// last that fit are the only warning.
void format_entry(const char* entry, uint32_t size) {
  static thread_local const char* first = nullptr;
  static thread_local const char* latest = nullptr;
  if (first == nullptr || entry <= latest) first = entry;
  latest = entry;
  pocl_format_entry.load(std::memory_order_relaxed)(entry, size);
  free_pocl_entry({entry, size});
  const auto used = static_cast<size_t>(entry - first);
  if (used + call_capacity > buffer_capacity)
    guarded([] { report_full_buffer(buffer_capacity, "may be"); });
}

// The library that this thread has just opened, if its kernel prints.
thread_local void* printing_library = nullptr;

void* find_in_kernel(void* handle, const char* symbol) {
  void* const found = real_dlsym()(handle, symbol);
  const bool prints = found != nullptr && handle == std::exchange(printing_library, nullptr);
  return prints && std::string_view(symbol).ends_with("_workgroup") ? watch_work_groups(found)
                                                                    : found;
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
    } else if (redirect_imports(library->l_ld,
                                std::array{redirect(format_entry_symbol, format_entry)}) != 0) {
      printing_library = handle;
      // Each time, as a late attach redirects it too.
      redirect_imports(reinterpret_cast<void*>(pocl_format_entry.load()),
                       std::array{redirect("dlsym", find_in_kernel)});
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
    if (major_version == 3) {
      tap_write<collect_logged_groups>(each.address);
    } else if (!core_formats) {
      tap_write<collect_groups>(each.address);
    }
  }
  return core_formats || !drivers.empty();
}

}  // namespace devprint::opencl
