// NVIDIA does not document these encodings. The tests have its disassembler read them back.
#include "cuda/graft/machine_code.hpp"

namespace devprint::cuda {
namespace {

// NOLINTNEXTLINE(performance-enum-size): as encoded
enum class opcode : uint64_t {
  move = 0x202,
  sleep_for_register = 0x35d,
  nothing = 0x918,
  read_special = 0x919,
  yield = 0x946,
  branch = 0x947,
  return_to = 0x950,
  trap = 0x95c,
  sleep = 0x95d,
};

// As from sm_70 on: 128 bits, of which the top ones tell the scheduler what to wait for.
struct instruction {
  static constexpr uint64_t opcode_bits = 0xfff;
  static constexpr uint64_t guard_bits = 0xf000;  // the predicate under which it runs
  static constexpr uint64_t always = 0x7000;
  static constexpr uint64_t no_condition = 0x3800000;  // in `high`, of those that take a second one
  static constexpr uint64_t schedule_bits = ~uint64_t{0} << 41;

  uint64_t low;
  uint64_t high;

  [[nodiscard]] bool is(opcode kind) const { return opcode{low & opcode_bits} == kind; }
};

// Waits for no earlier result, and lets `cycles` pass before the next instruction.
constexpr uint64_t stalling(uint64_t cycles) { return uint64_t{0xfc0} << 40 | cycles << 41; }

constexpr instruction unguarded(opcode kind, uint64_t low, uint64_t high) {
  return {static_cast<uint64_t>(kind) | instruction::always | low, high};
}

constexpr instruction nothing = unguarded(opcode::nothing, 0, stalling(0));

// Takes the place of `original`, and so its guard and what it waits for.
instruction branch_for(instruction original, uint64_t bytes_ahead, unsigned architecture) {
  constexpr unsigned first_with_split_offset = 90;
  constexpr uint64_t wait_bits = uint64_t{0x3f} << 52;
  const uint64_t words = bytes_ahead / 4;
  const uint64_t offset = architecture < first_with_split_offset
                              ? bytes_ahead << 32
                              : (words & 0xff) << 16 | words >> 8 << 34;
  return {static_cast<uint64_t>(opcode::branch) | (original.low & instruction::guard_bits) | offset,
          instruction::no_condition | stalling(15) | (original.high & wait_bits)};
}

// Calls change(instruction&, offset) for each instruction of part of a section.
template <class Change>
void change_each(elf_file& cubin, size_t section, size_t begin, size_t size, Change change) {
  slice(cubin.contents(section), begin, size);
  for (size_t at = begin; at + sizeof(instruction) <= begin + size; at += sizeof(instruction)) {
    const auto original = read_at<instruction>(cubin.contents(section), at);
    instruction changed = original;
    change(changed, at);
    if (bytes_of(changed) != bytes_of(original)) write_at(cubin.edit(section), at, changed);
  }
}

// Adds `code` to the end of a section, and makes each instruction of one kind a branch to it.
// Returns its offset, unless there is no such instruction.
std::optional<size_t> divert(elf_file& cubin, size_t section, opcode kind, std::string_view code) {
  const size_t size = cubin.contents(section).size();
  bool has_any = false;
  change_each(cubin, section, 0, size, [&](instruction& each, size_t at) {
    if (!each.is(kind)) return;
    each = branch_for(each, size - at - sizeof each, cubin_architecture(cubin));
    has_any = true;
  });
  if (!has_any) return std::nullopt;

  // The GPU fetches ahead, so code ends in padding.
  constexpr size_t padding = 128;
  std::string added(code);
  for (const size_t end = round_up(added.size(), padding) + padding; added.size() < end;)
    added += bytes_of(nothing);
  cubin.edit(section) += added;
  for (size_t index = 1; index < cubin.symbol_count(); ++index) {
    Elf64_Sym symbol = cubin.symbol(index);
    if (symbol.st_shndx != section || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        symbol.st_value + symbol.st_size != size) {
      continue;
    }
    symbol.st_size += added.size();
    cubin.set_symbol(index, std::string(cubin.symbol_name(index)), symbol);
  }
  return size;
}

}  // namespace

unsigned cubin_architecture(const elf_file& cubin) {
  constexpr unsigned first_abi_with_shifted_flags = 8;  // CUDA 13, and sm_100 before it
  const Elf64_Ehdr& header = cubin.header();
  return (header.e_flags >>
          (header.e_ident[EI_ABIVERSION] >= first_abi_with_shifted_flags ? 8 : 0)) &
         0xFF;
}

void remove_yields(elf_file& cubin, const Elf64_Sym& function) {
  bool follows_sleep = false;
  change_each(cubin, function.st_shndx, function.st_value, function.st_size,
              [&](instruction& each, size_t /*at*/) {
                if (each.is(opcode::yield) && !follows_sleep)
                  each = unguarded(opcode::nothing, 0, each.high & instruction::schedule_bits);
                follows_sleep = each.is(opcode::sleep) || each.is(opcode::sleep_for_register);
              });
}

std::optional<size_t> divert_traps(elf_file& cubin, size_t section, std::string_view code) {
  return divert(cubin, section, opcode::trap, code);
}

void follow_jumps(elf_file& writer, const Elf64_Sym& function) {
  constexpr unsigned special_shift = 8;
  constexpr uint64_t stand_in = 0x3b;   // SR_GTMASK
  constexpr uint64_t stack_end = 0x37;  // SR_LMEMHIOFF
  change_each(
      writer, function.st_shndx, function.st_value, function.st_size,
      [](instruction& each, size_t /*at*/) {
        if (each.is(opcode::read_special) && (each.high >> special_shift & 0xff) == stand_in)
          each.high ^= (stand_in ^ stack_end) << special_shift;
      });

  constexpr uint64_t stack_pointer = 1;
  constexpr uint64_t next_stack = 13;
  constexpr uint64_t target = 14;
  constexpr uint64_t all_bytes = 0xf00;
  constexpr instruction move_stack =
      unguarded(opcode::move, stack_pointer << 16 | next_stack << 32, all_bytes | stalling(15));
  constexpr uint64_t absolute = 0x600000;  // RET.ABS.NODEC
  constexpr instruction jump = unguarded(opcode::return_to, target << 24,
                                         instruction::no_condition | absolute | stalling(5));
  divert(writer, function.st_shndx, opcode::return_to,
         std::string(bytes_of(move_stack)).append(bytes_of(jump)));
}

}  // namespace devprint::cuda
