#include "cuda/graft/writer.hpp"

#include <fmt/format.h>

#include "cuda/graft/fatbin.hpp"
#include "cuda/graft/machine_code.hpp"
#include "cuda/graft/nv_info.hpp"
#include "cuda/graft/writer_state.hpp"

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "devprint_writer_fatbin: .incbin \"" DEVPRINT_WRITER_FATBIN
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char devprint_writer_fatbin[];

namespace devprint::cuda {
namespace {

// The steps of writer.cu that do not jump to another.
bool is_last_step(std::string_view name) {
  return name == "devprint_write_v1" || name == "devprint_give_back_v1" || name == trap_function;
}

// The frames are the compiler's choice, and a larger one would overrun a program's stack.
void check_frames(const elf_file& writer) {
  for (const nv_attribute& each :
       parse_nv_info(writer.contents(writer.require_section(".nv.info")))) {
    if (!each.is(nv_attribute::name::frame_size)) continue;
    const std::string_view name = writer.symbol_name(each.word(0));
    if (each.word(1) > (name.starts_with("devprint_write_") ? writer_stack_bytes : 0))
      throw refusal("the nvcc that built devprint gave its printf too much stack");
  }
}

}  // namespace

std::string writer_cubin(unsigned architecture) {
  const auto entries = parse_fatbin({devprint_writer_fatbin, fatbin_size(devprint_writer_fatbin)});
  const auto found = best_entries(entries, fatbin_entry::code::cubin, architecture);
  if (found.empty()) throw refusal(fmt::format("devprint has no printf for sm_{}", architecture));
  const std::string compiled = found.front()->unpack();
  elf_file writer(compiled);
  check_frames(writer);
  for (size_t index = 1; index < writer.symbol_count(); ++index) {
    const Elf64_Sym symbol = writer.symbol(index);
    // Before sm_90 there are also the compiler's helpers, for lanes that are apart already.
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        !writer.symbol_name(index).starts_with("devprint"))
      continue;
    remove_yields(writer, symbol);
    if (!is_last_step(writer.symbol_name(index))) follow_jumps(writer, symbol);
  }
  return writer.serialize();
}

}  // namespace devprint::cuda
