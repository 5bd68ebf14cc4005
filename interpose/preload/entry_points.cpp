// x86-64 only. No hooked function takes a floating-point argument, so the stubs save none.
#include "preload/entry_points.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#define DEVPRINT_HOOK(symbol, ...) "devprint_entry " symbol "\n"

asm(R"(
  .macro devprint_function name
    .globl \name
    .type \name, @function
    \name:
    endbr64
  .endm

  .macro devprint_entry name
    .pushsection .rodata
      .Lsymbol_\name: .asciz "\name"
    .popsection
    .pushsection .data.devprint_entries, "aw"
      .Lentry_\name: .quad devprint_unbound, .Lsymbol_\name, 0
    .popsection
    devprint_function \name
    lea .Lentry_\name(%rip), %r11
    jmp *(%r11)
    .size \name, . - \name
  .endm

  # Calls `chooser` with the argument registers saved, and jumps to the function that it returns.
  .macro devprint_jump_via chooser, first_argument
    .cfi_startproc
    .irp register, rdi, rsi, rdx, rcx, r8, r9, r11
      push %\register
      .cfi_adjust_cfa_offset 8
    .endr
    mov %\first_argument, %rdi
    call \chooser
    .irp register, r11, r9, r8, rcx, rdx, rsi, rdi
      pop %\register
      .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
  .endm

  .pushsection .data.devprint_entries, "aw"
    .balign 8
    devprint_entries_begin:
  .popsection

  .pushsection .text
  .globl devprint_unbound
  .hidden devprint_unbound
  devprint_unbound:
    endbr64
    devprint_jump_via devprint_bind, r11

  .globl devprint_dlsym
  .hidden devprint_dlsym
  devprint_dlsym:
  devprint_function dlsym
    devprint_jump_via devprint_choose_dlsym, rdi
    .size dlsym, . - dlsym

  .balign 16
  devprint_spare_stubs:
  .set .Loffset, 0
  .rept 1024
    endbr64
    lea devprint_spares + .Loffset(%rip), %r11
    jmp *(%r11)
    .balign 16
    .set .Loffset, .Loffset + 40
  .endr
)"
#include "all_hooks.def"
    R"(
  .popsection

  .pushsection .data.devprint_entries, "aw"
    devprint_entries_end:
  .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] extern devprint::entry_point devprint_entries_begin[];
[[gnu::visibility("hidden")]] extern devprint::entry_point devprint_entries_end[];

// The sizes are those in the assembly.
[[gnu::visibility("hidden")]] extern std::array<std::array<char, 16>, 1024> devprint_spare_stubs;
[[gnu::used]] std::array<devprint::spare_entry, 1024> devprint_spares;
static_assert(sizeof(devprint::entry_point) == 24 && sizeof(devprint::spare_entry) == 40);
}

namespace devprint {
namespace {

// Compares by hand: a sanitizer's strcmp is not ready while it looks up libc's.
const char* after_prefix(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

// Spares nearly all other symbols the search.
bool may_be_exported(const char* symbol) {
  return std::ranges::any_of(std::array{"cu", "cl", "hip", "_Z24hip"}, [&](const char* prefix) {
    const char* const rest = after_prefix(symbol, prefix);
    return rest != nullptr && *rest >= 'A' && *rest <= 'Z';
  });
}

}  // namespace

entry_point* exported_entry(const char* symbol) {
  if (!may_be_exported(symbol)) return nullptr;
  for (entry_point& entry : std::span(+devprint_entries_begin, +devprint_entries_end)) {
    const char* const rest = after_prefix(symbol, entry.symbol);
    if (rest != nullptr && *rest == '\0') return &entry;
  }
  return nullptr;
}

// A thread claims an entry by setting `real`, and completes it by setting `symbol`. Two threads may
// make equal entries, which does no harm.
void* spare_stub(const spare_entry& wanted) {
  for (size_t index = 0; index < devprint_spares.size(); ++index) {
    spare_entry& each = devprint_spares[index];
    void* held = nullptr;
    if (__atomic_compare_exchange_n(&each.real, &held, wanted.real, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      each.version = wanted.version;
      each.is_lazy = wanted.is_lazy;
      each.is_held = wanted.is_held;
      __atomic_store_n(&each.symbol, wanted.symbol, __ATOMIC_RELEASE);
    } else if (held != wanted.real ||
               __atomic_load_n(&each.symbol, __ATOMIC_ACQUIRE) != wanted.symbol ||
               each.version != wanted.version || each.is_lazy != wanted.is_lazy ||
               each.is_held != wanted.is_held) {
      continue;
    }
    __atomic_store_n(&each.target, reinterpret_cast<void*>(devprint_unbound), __ATOMIC_RELEASE);
    return &devprint_spare_stubs[index];
  }
  return nullptr;
}

const spare_entry* as_spare(const entry_point& entry) {
  const auto offset = std::bit_cast<uintptr_t>(&entry) - std::bit_cast<uintptr_t>(&devprint_spares);
  return offset < sizeof devprint_spares ? &devprint_spares[offset / sizeof(spare_entry)] : nullptr;
}

}  // namespace devprint
