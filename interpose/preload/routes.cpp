#include "preload/routes.hpp"

#include <cerrno>
#include <cstdio>

#include "preload/providers.hpp"

namespace devprint {
namespace {

void warn_of_no_route() {
  static bool has_warned = false;
  if (__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) return;
  std::fputs("devprint: cannot keep the GPU runtimes apart; a call may reach the wrong one\n",
             stderr);
}

void* function_of(const entry_point& exported) {
  void* const bound = __atomic_load_n(&exported.real, __ATOMIC_RELAXED);
  return bound != nullptr ? bound : find_global({exported.symbol}).address;
}

void route_imports(const elf_image& library) {
  library.for_each_import([&](const import_slot& slot) {
    if (exported_entry(slot.symbol) == nullptr) return;
    const bool is_lazy = library.is_unbound(slot);
    if (is_lazy ? binds_to_us(slot.symbol) : is_ours(slot.value())) {
      void* const stub = route(library, library.name_of(slot), is_lazy);
      if (stub != nullptr && !library.patch(slot, stub)) warn_of_no_route();
    }
    clear_dlerror();
  });
}

}  // namespace

bool binds_to_us(const char* symbol) { return is_ours(real_dlsym()(RTLD_DEFAULT, symbol)); }

void* route(const elf_image& caller, symbol_name wanted, bool is_lazy) {
  const entry_point& exported = *exported_entry(wanted.symbol);
  const definition global = find_global(wanted);
  const definition found = global.address != nullptr ? global : find_local(caller, wanted);
  if (found.address == nullptr) return nullptr;
  // An export keeps its runtime loaded, which one that the program can close must not be.
  const bool is_held = find_linked(wanted).address != found.address &&
                       find_needed(caller, wanted).address == found.address;
  if (!is_held && global.address != nullptr && global.address == function_of(exported))
    return nullptr;
  void* const stub = spare_stub({{nullptr, exported.symbol, found.address},
                                 found.version,
                                 is_lazy && global.address == nullptr,
                                 is_held});
  if (stub == nullptr) warn_of_no_route();
  return stub;
}

void* resolve(entry_point& entry) {
  const spare_entry* const spare = as_spare(entry);
  if (spare != nullptr && !image_at(spare->real).segments.empty()) {
    void* const global = find_global({spare->symbol, spare->version}).address;
    // Kept for good, it would stay in the global scope and take other runtimes' callers.
    if (spare->is_held && global == spare->real) return global;
    void* const real = spare->is_lazy && global != nullptr ? global : spare->real;
    if (keep_loaded(real)) return real;
  }
  void* const found = find_any(entry.symbol);
  if (found == nullptr || !keep_loaded(found)) return nullptr;
  if (spare == nullptr) __atomic_store_n(&entry.real, found, __ATOMIC_RELAXED);
  return found;
}

}  // namespace devprint

// glibc's start-up code in each library calls this, if anybody defines it, after relocation and
// before the library's constructors. A program built with -pg has its own, and is then not routed.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is glibc's
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  const int saved = errno;
  devprint::route_imports(devprint::image_at(__builtin_return_address(0)));
  errno = saved;
}
