// A cubin reaches vprintf through relocations against an undefined symbol. Defining that symbol
// redirects every call without touching an instruction.
#include "cuda/graft/cubin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cuda/graft/nv_info.hpp"
#include "cuda/graft/writer.hpp"

namespace devprint::cuda {
namespace {

using attribute = nv_attribute::name;

constexpr Elf64_Word nv_info_type = SHT_LOPROC;
// A code section's sh_info is its symbol. Older cubins keep the register count in the top byte.
constexpr unsigned register_count_shift = 24;
// What the writer is compiled for: the fewest that a caller of vprintf has.
constexpr Elf64_Word writer_registers = 24;

std::optional<size_t> find_vprintf(const elf_file& cubin) {
  const auto index = cubin.find_symbol("vprintf");
  return index && cubin.symbol(*index).st_shndx == SHN_UNDEF ? index : std::nullopt;
}

size_t require_section(const elf_file& cubin, std::string_view name) {
  const auto index = cubin.find_section(name);
  if (!index) throw refusal(fmt::format("it has no {} section", name));
  return *index;
}

// Copies the writer's functions (before sm_90 it has helpers) and its global into a cubin.
class writer_linker {
 public:
  writer_linker(elf_file& cubin, const elf_file& writer, size_t vprintf)
      : cubin_(cubin), writer_(writer) {
    for (size_t index = 1; index < writer.symbol_count(); ++index) {
      if (writer.symbol_name(index) == writer_state) {
        define_state(index);
      } else if (ELF64_ST_TYPE(writer.symbol(index).st_info) == STT_FUNC) {
        define_function(
            index, writer.symbol_name(index) == writer_function ? vprintf : cubin.symbol_count());
      }
    }
    for (size_t index = 1; index < writer.section_count(); ++index) copy_if_attached_to_code(index);
    copy_call_graph();
  }

  // Describes the functions in .nv.info, and returns the stack that they need.
  uint32_t describe_functions(std::string& info) const {
    uint32_t stack = 0;
    for (nv_attribute& each :
         parse_nv_info(writer_.contents(require_section(writer_, ".nv.info")))) {
      if (!each.is(attribute::register_count) && !each.is(attribute::frame_size)) continue;
      if (each.is(attribute::frame_size)) stack += each.word(1);
      each.set_word(0, symbols_.at(each.word(0)));
      each.append_to(info);
    }
    return stack;
  }

 private:
  struct function {
    std::string name;
    size_t section;
  };

  void define(size_t writer_symbol, size_t index, std::string_view name, const Elf64_Sym& symbol) {
    if (cubin_.find_symbol(name)) throw refusal(fmt::format("it already defines {}", name));
    cubin_.set_symbol(index, name, symbol);
    symbols_[writer_symbol] = static_cast<uint32_t>(index);
  }

  void define_state(size_t writer_symbol) {
    auto section = cubin_.find_section(".nv.global");
    if (!section) {
      Elf64_Shdr header{};
      header.sh_type = SHT_NOBITS;
      header.sh_flags = SHF_WRITE | SHF_ALLOC;
      section = cubin_.add_section(".nv.global", header, {});
    }
    Elf64_Sym symbol{};
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT);
    symbol.st_shndx = static_cast<Elf64_Section>(*section);
    symbol.st_size = sizeof(uint64_t);
    symbol.st_value = cubin_.reserve(*section, symbol.st_size, symbol.st_size);
    define(writer_symbol, cubin_.symbol_count(), writer_state, symbol);
  }

  void define_function(size_t writer_symbol, size_t index) {
    Elf64_Sym symbol = writer_.symbol(writer_symbol);
    const size_t code = symbol.st_shndx;
    // The cubin may have its own copies of the helpers.
    std::string name(writer_.symbol_name(writer_symbol));
    if (name != writer_function) name.insert(0, writer_function);

    Elf64_Shdr header = writer_.section(code);
    header.sh_link = static_cast<Elf64_Word>(cubin_.symbol_table());
    header.sh_info = static_cast<Elf64_Word>(index);
    if (keeps_registers_in_sections()) header.sh_info |= writer_registers << register_count_shift;
    const size_t section = cubin_.add_section(".text." + name, header, writer_.contents(code));

    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = static_cast<Elf64_Section>(section);
    define(writer_symbol, index, name, symbol);
    functions_[code] = {name, section};
  }

  [[nodiscard]] bool keeps_registers_in_sections() const {
    for (size_t index = 1; index < cubin_.section_count(); ++index) {
      const Elf64_Shdr& section = cubin_.section(index);
      if ((section.sh_flags & SHF_EXECINSTR) != 0)
        return section.sh_info >> register_count_shift != 0;
    }
    return false;
  }

  // A function's relocations and attributes.
  void copy_if_attached_to_code(size_t index) {
    Elf64_Shdr header = writer_.section(index);
    const auto owner = functions_.find(header.sh_info);
    if (owner == functions_.end()) return;
    std::string contents(writer_.contents(index));
    std::string prefix = ".nv.info.";
    if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) {
      prefix = header.sh_type == SHT_REL ? ".rel.text." : ".rela.text.";
      for (size_t offset = 0; offset < contents.size(); offset += header.sh_entsize) {
        auto relocation = read_at<Elf64_Rel>(contents, offset);
        relocation.r_info = ELF64_R_INFO(symbols_.at(ELF64_R_SYM(relocation.r_info)),
                                         ELF64_R_TYPE(relocation.r_info));
        write_at(contents, offset, relocation);
      }
    } else if (header.sh_type != nv_info_type) {
      return;
    }
    header.sh_link = static_cast<Elf64_Word>(cubin_.symbol_table());
    header.sh_info = static_cast<Elf64_Word>(owner->second.section);
    cubin_.add_section(prefix + owner->second.name, header, contents);
  }

  // Lazy loading follows these edges. They come after a first marker; markers have caller 0.
  void copy_call_graph() {
    struct edge {
      uint32_t caller;
      uint32_t callee;
    };
    const auto graph = cubin_.find_section(".nv.callgraph");
    if (!graph || cubin_.contents(*graph).size() < sizeof(edge)) return;
    const std::string_view edges = writer_.contents(require_section(writer_, ".nv.callgraph"));
    for (size_t offset = sizeof(edge); read_at<edge>(edges, offset).caller != 0;
         offset += sizeof(edge)) {
      const auto call = read_at<edge>(edges, offset);
      cubin_.edit(*graph).insert(
          sizeof(edge), bytes_of(edge{symbols_.at(call.caller), symbols_.at(call.callee)}));
    }
  }

  elf_file& cubin_;
  const elf_file& writer_;
  std::map<size_t, uint32_t> symbols_ = {{STN_UNDEF, STN_UNDEF}};  // by the writer's symbol
  std::map<size_t, function> functions_;                           // by the writer's section
};

// The driver sizes a kernel's stack for the functions it supplies, which no longer include ours.
std::string with_larger_stacks(std::string_view info, uint32_t extra) {
  constexpr uint32_t unbounded = UINT32_MAX;  // recursion: the context's limit applies
  std::string result;
  for (nv_attribute& each : parse_nv_info(info)) {
    if (each.is(attribute::min_stack_size) && each.word(1) != unbounded)
      each.set_word(1, each.word(1) + extra);
    each.append_to(result);
  }
  return result;
}

// Other externs, such as assert and malloc, stay.
std::string without_extern(std::string_view info, size_t symbol) {
  auto attributes = parse_nv_info(info);
  bool none_left = false;
  for (nv_attribute& each : attributes) {
    if (!each.is(attribute::externs)) continue;
    std::string others;
    for (size_t index = 0; index < each.word_count(); ++index) {
      if (each.word(index) != symbol) others += bytes_of(each.word(index));
    }
    each.value = others;
    none_left = others.empty();
  }
  std::string result;
  for (const nv_attribute& each : attributes) {
    if (!none_left || !(each.is(attribute::externs) || each.is(attribute::syscall_offsets)))
      each.append_to(result);
  }
  return result;
}

}  // namespace

unsigned cubin_architecture(const elf_file& cubin) {
  constexpr unsigned first_abi_with_shifted_flags = 8;  // CUDA 13, and sm_100 before it
  const Elf64_Ehdr& header = cubin.header();
  return (header.e_flags >>
          (header.e_ident[EI_ABIVERSION] >= first_abi_with_shifted_flags ? 8 : 0)) &
         0xFF;
}

bool cubin_prints(const elf_file& cubin) { return find_vprintf(cubin).has_value(); }

// The section headers come last. But NVIDIA's tools write the two string tables first, both opening
// with the same names, and then the symbol table, which opens with zeros.
std::optional<bool> cubin_start_prints(std::string_view start) {
  using namespace std::string_view_literals;
  constexpr auto opening = "\0.shstrtab\0.strtab\0.symtab\0"sv;
  const auto find = [&](std::string_view wanted, size_t from) {
    const void* found = from <= start.size() ? memmem(start.data() + from, start.size() - from,
                                                      wanted.data(), wanted.size())
                                             : nullptr;
    return found != nullptr ? static_cast<size_t>(static_cast<const char*>(found) - start.data())
                            : std::string_view::npos;
  };
  if (find(opening, 0) != sizeof(Elf64_Ehdr)) return std::nullopt;
  const size_t names = find(opening, sizeof(Elf64_Ehdr) + 1);
  const size_t end = find(bytes_of(Elf64_Sym{}), names);
  if (end == std::string_view::npos) return std::nullopt;
  return find("\0vprintf\0"sv, names) < end;
}

std::string graft_cubin(elf_file cubin) {
  const auto vprintf = find_vprintf(cubin);
  if (!vprintf) throw refusal("it does not print");
  if (cubin.header().e_type != ET_EXEC) throw refusal("it is not linked");

  const size_t module_info = require_section(cubin, ".nv.info");
  for (size_t index = 1; index < cubin.section_count(); ++index) {
    if (cubin.section(index).sh_type != nv_info_type) continue;
    std::string info = without_extern(cubin.contents(index), *vprintf);
    if (info != cubin.contents(index)) cubin.edit(index) = std::move(info);
  }

  const std::string writer_image = writer_cubin(cubin_architecture(cubin));
  const elf_file writer(writer_image);
  std::string descriptions;
  const uint32_t stack = writer_linker(cubin, writer, *vprintf).describe_functions(descriptions);
  cubin.edit(module_info) = descriptions + with_larger_stacks(cubin.contents(module_info), stack);
  return cubin.serialize();
}

}  // namespace devprint::cuda
