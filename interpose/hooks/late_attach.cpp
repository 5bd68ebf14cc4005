#include "hooks/late_attach.hpp"

#include <link.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "hooks/imports.hpp"
#include "hooks/real_dlsym.hpp"
#include "output/process_local.hpp"

namespace devprint {
namespace {

unsigned long long load_count() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* found) {
        *static_cast<unsigned long long*>(found) = object->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

// Opening also waits for another thread that is still relocating the object.
auto hold(const loaded_library& object) {
  return std::unique_ptr<void, int (*)(void*)>(
      dlopen(object.path.empty() ? nullptr : object.path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
      dlclose);
}

using wrapper_map = std::map<void*, void*>;  // by the address of the runtime's own function

// The scan reads words that are not ours, and the padding between them.
[[gnu::no_sanitize("address", "thread")]] void* peek(void** word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// A runtime that has started has already looked up the driver's functions, and keeps their
// addresses in its static data. A wrapper does all that its function does, so it can stand in.
void replace_stored_addresses(const loaded_library& object, const wrapper_map& wrappers) {
  if (wrappers.empty()) return;
  uintptr_t read_only_end = 0;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type == PT_GNU_RELRO) read_only_end = segment.p_vaddr + segment.p_memsz;
  }
  void* const lowest = wrappers.begin()->first;
  void* const highest = wrappers.rbegin()->first;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t first = (std::max(segment.p_vaddr, read_only_end) + sizeof(void*) - 1) /
                            sizeof(void*) * sizeof(void*);
    for (uintptr_t at = first; at + sizeof(void*) <= segment.p_vaddr + segment.p_memsz;
         at += sizeof(void*)) {
      void** const word = std::bit_cast<void**>(object.base + at);
      void* value = peek(word);
      if (value < lowest || value > highest) continue;
      if (const auto found = wrappers.find(value); found != wrappers.end())
        std::atomic_ref(*word).compare_exchange_strong(value, found->second);
    }
  }
}

// What has been done so far. Its lock is never held across a call to the loader, which may be
// running a constructor that calls us.
struct progress {
  std::mutex mutex;
  std::set<std::pair<uintptr_t, std::string>> objects;
  std::atomic<unsigned long long> loads = 0;

  bool has_done(const loaded_library& object) {
    const std::lock_guard lock(mutex);
    return objects.contains({object.base, object.path});
  }
  void set_done(const loaded_library& object) {
    const std::lock_guard lock(mutex);
    objects.emplace(object.base, object.path);
  }
};

std::span<const backend* const> all_backends;
void* our_dlsym = nullptr;

bool is_runtime(const loaded_library& object) {
  return std::ranges::any_of(all_backends,
                             [&](const backend* each) { return object.is_named(each->library); });
}

bool is_in_same_library(const void* one, const void* other) {
  Dl_info first{};
  Dl_info second{};
  return dladdr(one, &first) != 0 && dladdr(other, &second) != 0 &&
         first.dli_fbase == second.dli_fbase;
}

struct redirection {
  std::vector<import_redirect> imports = {{"dlsym", our_dlsym}};
  wrapper_map wrappers;

  void add_runtime(const backend& owner, void* handle) {
    for (const hook& row : owner.hooks) {
      void* const own = real_dlsym()(handle, row.symbol);
      if (own == nullptr) continue;
      void* visible = real_dlsym()(RTLD_DEFAULT, row.symbol);  // a profiler's, perhaps
      if (is_in_same_library(visible, our_dlsym)) visible = nullptr;
      owner.attach(own);
      wrappers[own] = row.wrap(own);
      imports.push_back({row.symbol, row.wrap(visible != nullptr ? visible : own)});
    }
  }
};

void redirect_new_objects(bool with_stored_addresses) {
  auto& done = process_local<progress>();
  const auto loads = load_count();
  if (loads == done.loads) return;
  const auto objects = libraries_named();
  redirection changes;
  bool has_new_runtime = false;  // which older objects may have been waiting for
  for (const backend* each : all_backends) {
    for (const loaded_library& object : objects) {
      if (!object.is_named(each->library)) continue;
      if (const auto handle = hold(object)) changes.add_runtime(*each, handle.get());
      has_new_runtime = has_new_runtime || !done.has_done(object);
    }
  }
  for (const loaded_library& object : objects) {
    if (object.is_named("libdevprint") || (!has_new_runtime && done.has_done(object))) continue;
    if (const auto handle = hold(object); handle != nullptr && !is_runtime(object)) {
      redirect_imports(object, changes.imports);
      if (with_stored_addresses) replace_stored_addresses(object, changes.wrappers);
    }
    done.set_done(object);
  }
  done.loads = loads;
  clear_dlerror();
}

}  // namespace

auto attach_late(std::span<const backend* const> backends, void* dlsym_entry) -> void (*)() {
  all_backends = backends;
  our_dlsym = dlsym_entry;
  guarded([] { redirect_new_objects(true); });
  return [] { guarded([] { redirect_new_objects(false); }); };
}

}  // namespace devprint
