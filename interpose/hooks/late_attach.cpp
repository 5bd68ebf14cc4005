#include "hooks/late_attach.hpp"

#include <link.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "hooks/imports.hpp"
#include "preload/endings.hpp"
#include "support/process_local.hpp"
#include "support/real_dlsym.hpp"

namespace devprint {
namespace {

struct loader_counts {
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
};

loader_counts count_loads() {
  loader_counts counts;
  any_image([&](const dl_phdr_info& object, const elf_image& /*image*/) {
    counts = {object.dlpi_adds, object.dlpi_subs};
    return true;
  });
  return counts;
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
  // For each library, how many had been unloaded when it was redirected. After any more, another
  // copy of it may lie at the same address.
  std::map<std::pair<uintptr_t, std::string>, unsigned long long> objects;
  std::atomic<unsigned long long> loads = 0;

  bool has_done(const loaded_library& object, loader_counts now) {
    const std::lock_guard lock(mutex);
    const auto found = objects.find({object.base, object.path});
    return found != objects.end() && found->second == now.unloads;
  }
  void set_done(const loaded_library& object, loader_counts now) {
    const std::lock_guard lock(mutex);
    objects[{object.base, object.path}] = now.unloads;
  }
};

std::span<const backend* const> all_backends;
void* our_dlsym = nullptr;

bool is_runtime(const loaded_library& object) {
  return std::ranges::any_of(all_backends,
                             [&](const backend* each) { return object.is_named(each->library); });
}

bool is_in_preload(const void* function) { return image_at(our_dlsym).contains(function); }

// What a slot holds, or will hold once it has been called. `handle` is its library's.
void* function_of(const loaded_library& object, void* handle, const import_slot& slot) {
  if (!object.is_unbound(slot)) return slot.value();
  const symbol_name name = object.name_of(slot);
  for (void* const scope : {RTLD_DEFAULT, handle}) {
    void* const first = real_dlsym()(scope, name.symbol);  // a profiler's, perhaps
    if (first == nullptr || is_in_preload(first)) continue;
    if (void* const found = image_at(first).dynamic().find(name).address) return found;
  }
  return nullptr;
}

struct redirection {
  struct hooked {
    const hook* row;
    void* first;  // the function of the runtime that was loaded first
  };
  std::map<std::string_view, hooked> symbols;
  wrapper_map wrappers;
  dynamic_section preload = image_at(our_dlsym).dynamic();

  void add_runtime(const backend& owner, void* handle) {
    for (const hook& row : owner.hooks) {
      void* const own = real_dlsym()(handle, row.symbol);
      if (own == nullptr) continue;
      owner.attach(own);
      wrappers[own] = row.wrap(own);
      symbols.emplace(row.symbol, hooked{&row, own});
    }
  }

  // Each slot gets the wrapper of its own function, as libraries may use different runtimes.
  void apply(const loaded_library& object, void* handle) const {
    object.for_each_import([&](const import_slot& slot) {
      if (slot.type == R_X86_64_64) return;
      const std::string_view symbol = slot.symbol;
      if (symbol == "dlsym") return redirect_import(object, slot, our_dlsym);
      if (std::ranges::count(ending_functions, symbol) != 0)
        return redirect_import(object, slot, preload.find({slot.symbol}).address);
      const auto found = symbols.find(symbol);
      if (found == symbols.end() || slot.value() == nullptr || is_in_preload(slot.value())) return;
      void* const real = function_of(object, handle, slot);
      const auto& [row, first] = found->second;
      redirect_import(object, slot, row->wrap(real != nullptr ? real : first));
    });
  }
};

void redirect_new_objects(bool with_stored_addresses) {
  auto& done = process_local<progress>();
  const loader_counts now = count_loads();
  if (now.loads == done.loads) return;
  const auto objects = libraries_named();
  redirection changes;
  bool has_new_runtime = false;  // which older objects may have been waiting for
  for (const backend* each : all_backends) {
    for (const loaded_library& object : objects) {
      if (!object.is_named(each->library)) continue;
      if (const auto handle = hold(object)) changes.add_runtime(*each, handle.get());
      has_new_runtime = has_new_runtime || !done.has_done(object, now);
    }
  }
  for (const loaded_library& object : objects) {
    if (object.is_named("libdevprint") || (!has_new_runtime && done.has_done(object, now)))
      continue;
    if (const auto handle = hold(object); handle != nullptr && !is_runtime(object)) {
      changes.apply(object, handle.get());
      if (with_stored_addresses) replace_stored_addresses(object, changes.wrappers);
    }
    done.set_done(object, now);
  }
  done.loads = now.loads;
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
