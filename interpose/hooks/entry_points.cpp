// x86-64 only. No hooked function takes a floating-point argument, so the stubs save none.
#include "hooks/entry_points.hpp"

#define DEVPRINT_HOOK(symbol, Function, handler) "devprint_entry " symbol "\n"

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
      .Lentry_\name: .quad .Lbind, .Lsymbol_\name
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
  .Lbind:
    endbr64
    devprint_jump_via devprint_bind, r11

  .globl devprint_dlsym
  .hidden devprint_dlsym
  devprint_dlsym:
  devprint_function dlsym
    devprint_jump_via devprint_choose_dlsym, rdi
    .size dlsym, . - dlsym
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
}

std::span<devprint::entry_point> devprint::entry_points() {
  return {devprint_entries_begin, devprint_entries_end};
}
