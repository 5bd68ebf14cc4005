// A cubin reaches vprintf through relocations against an undefined symbol. Defining that symbol
// redirects every call without touching one. The driver's vprintf comes back under a new symbol,
// for the writer to fall back on.
#include "cuda/graft/cubin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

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

bool is_relocations(const Elf64_Shdr& section) {
  return section.sh_type == SHT_REL || section.sh_type == SHT_RELA;
}

// The functions that have the registers to call printf, and so to run the writer's code.
std::vector<size_t> possible_callers(const elf_file& cubin) {
  std::vector<size_t> symbols;
  for (const nv_attribute& each :
       parse_nv_info(cubin.contents(cubin.require_section(".nv.info")))) {
    if (each.is(attribute::register_count) && each.word(1) >= writer_registers)
      symbols.push_back(each.word(0));
  }
  return symbols;
}

// Copies the writer's functions (before sm_90 it has helpers) and its global into a cubin.
class writer_linker {
 public:
  // `vprintf` is the symbol that the module calls.
  writer_linker(elf_file& cubin, const elf_file& writer, size_t vprintf)
      : cubin_(cubin), writer_(writer), drivers_vprintf_(cubin.symbol_count()) {
    cubin_.set_symbol(drivers_vprintf_, "vprintf", cubin_.symbol(vprintf));
    for (size_t index = 1; index < writer.symbol_count(); ++index) {
      if (writer.symbol_name(index) == writer_global) {
        define_state(index);
      } else if (ELF64_ST_TYPE(writer.symbol(index).st_info) == STT_FUNC &&
                 writer.symbol_name(index) != trap_function) {
        define_function(
            index, writer.symbol_name(index) == writer_function ? vprintf : cubin.symbol_count());
      }
    }
    for (size_t index = 1; index < writer.symbol_count(); ++index) resolve_if_jump(index);
    for (size_t index = 1; index < writer.section_count(); ++index) copy_if_attached_to_code(index);
    extend_call_graph();
  }

  [[nodiscard]] uint32_t drivers_vprintf() const { return static_cast<uint32_t>(drivers_vprintf_); }

  // Their attributes for .nv.info. No kernel's stack size changes: the writer needs none of its
  // own.
  [[nodiscard]] std::string describe_functions() const {
    std::string info;
    for (nv_attribute& each :
         parse_nv_info(writer_.contents(writer_.require_section(".nv.info")))) {
      if (!each.is(attribute::register_count) && !each.is(attribute::frame_size)) continue;
      if (!symbols_.contains(each.word(0))) continue;
      each.set_word(0, symbols_.at(each.word(0)));
      each.append_to(info);
    }
    return info;
  }

  // Has a function's traps run a copy of the writer's trap_function.
  void delay_traps(size_t function_symbol) {
    const size_t code = writer_.require_section(std::string(".text.") + trap_function);
    const size_t section = cubin_.symbol(function_symbol).st_shndx;
    const auto offset = divert_traps(cubin_, section, writer_.contents(code));
    for (size_t index = 1; offset && index < writer_.section_count(); ++index) {
      if (is_relocations(writer_.section(index)) && writer_.section(index).sh_info == code)
        copy_relocations(index, section, *offset);
    }
  }

 private:
  struct function {
    std::string name;
    size_t section;
    uint32_t symbol;
  };
  struct edge {
    uint32_t caller;
    uint32_t callee;
    auto operator<=>(const edge&) const = default;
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
    define(writer_symbol, cubin_.symbol_count(), writer_global, symbol);
  }

  void define_function(size_t writer_symbol, size_t index) {
    Elf64_Sym symbol = writer_.symbol(writer_symbol);
    const size_t code = symbol.st_shndx;
    // The cubin may have its own copies of the helpers.
    std::string name(writer_.symbol_name(writer_symbol));
    if (!name.starts_with("devprint")) name.insert(0, writer_function);

    Elf64_Shdr header = writer_.section(code);
    header.sh_link = static_cast<Elf64_Word>(cubin_.symbol_table());
    header.sh_info = static_cast<Elf64_Word>(index);
    if (keeps_registers_in_sections()) header.sh_info |= writer_registers << register_count_shift;
    const size_t section = cubin_.add_section(".text." + name, header, writer_.contents(code));

    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = static_cast<Elf64_Section>(section);
    define(writer_symbol, index, name, symbol);
    functions_[code] = {name, section, static_cast<uint32_t>(index)};
  }

  void resolve_if_jump(size_t writer_symbol) {
    const std::string_view name = writer_.symbol_name(writer_symbol);
    if (!name.starts_with(jump_prefix)) return;
    const auto step = writer_.find_symbol(name.substr(jump_prefix.size()));
    symbols_[writer_symbol] = step ? symbols_.at(*step) : drivers_vprintf();
  }

  [[nodiscard]] bool keeps_registers_in_sections() const {
    for (size_t index = 1; index < cubin_.section_count(); ++index) {
      const Elf64_Shdr& section = cubin_.section(index);
      if ((section.sh_flags & SHF_EXECINSTR) != 0)
        return section.sh_info >> register_count_shift != 0;
    }
    return false;
  }

  // Adds a section of the writer's that is attached to code, for the code in `section`.
  void attach(std::string_view name, Elf64_Shdr header, size_t section, std::string_view contents) {
    header.sh_link = static_cast<Elf64_Word>(cubin_.symbol_table());
    header.sh_info = static_cast<Elf64_Word>(section);
    cubin_.add_section(name, header, contents);
  }

  // For code of the writer's that now lies `offset` bytes into `section`. Returns the symbols
  // named.
  std::set<uint32_t> copy_relocations(size_t index, size_t section, size_t offset) {
    const Elf64_Shdr& header = writer_.section(index);
    std::string contents(writer_.contents(index));
    std::set<uint32_t> named;
    for (size_t at = 0; at < contents.size(); at += header.sh_entsize) {
      auto relocation = read_at<Elf64_Rel>(contents, at);
      const uint32_t symbol = symbols_.at(ELF64_R_SYM(relocation.r_info));
      named.insert(symbol);
      relocation.r_offset += offset;
      relocation.r_info = ELF64_R_INFO(symbol, ELF64_R_TYPE(relocation.r_info));
      write_at(contents, at, relocation);
    }
    const std::string name =
        (header.sh_type == SHT_REL ? ".rel" : ".rela") + std::string(cubin_.section_name(section));
    if (const auto existing = cubin_.find_section(name)) {
      cubin_.edit(*existing) += contents;
    } else {
      attach(name, header, section, contents);
    }
    return named;
  }

  // A function's relocations and attributes.
  void copy_if_attached_to_code(size_t index) {
    const Elf64_Shdr& header = writer_.section(index);
    const auto found = functions_.find(header.sh_info);
    if (found == functions_.end()) return;
    const function& owner = found->second;
    if (is_relocations(header)) {
      for (const uint32_t symbol : copy_relocations(index, owner.section, 0)) {
        if (ELF64_ST_TYPE(cubin_.symbol(symbol).st_info) == STT_FUNC && symbol != owner.symbol)
          edges_.insert({owner.symbol, symbol});
      }
    } else if (header.sh_type == nv_info_type) {
      std::string info(writer_.contents(index));
      // The driver supplies a function only with the externs that it lists.
      const nv_attribute externs{{nv_attribute::sized_format, attribute::externs, 0},
                                 std::string(bytes_of(drivers_vprintf()))};
      if (owner.name == writer_function) externs.append_to(info);
      attach(".nv.info." + owner.name, header, owner.section, info);
    }
  }

  // Lazy loading follows these edges. They come after a first marker; markers have caller 0.
  void extend_call_graph() {
    const auto graph = cubin_.find_section(".nv.callgraph");
    if (!graph || cubin_.contents(*graph).size() < sizeof(edge)) return;
    for (const edge& each : edges_) cubin_.edit(*graph).insert(sizeof(edge), bytes_of(each));
  }

  elf_file& cubin_;
  const elf_file& writer_;
  size_t drivers_vprintf_;
  std::set<edge> edges_;
  std::map<size_t, uint32_t> symbols_ = {{STN_UNDEF, STN_UNDEF}};  // by the writer's symbol
  std::map<size_t, function> functions_;                           // by the writer's section
};

// The driver prepares its printf for the kernels that list it.
std::string with_extern_moved(std::string_view info, size_t from, uint32_t to) {
  std::string result;
  for (nv_attribute& each : parse_nv_info(info)) {
    for (size_t index = 0; each.is(attribute::externs) && index < each.word_count(); ++index) {
      if (each.word(index) == from) each.set_word(index, to);
    }
    each.append_to(result);
  }
  return result;
}

// For some architectures and releases, ptxas makes the headers' writer yield however it is written.
void keep_headers_from_yielding(elf_file& cubin) {
  for (size_t index = 1; index < cubin.symbol_count(); ++index) {
    const Elf64_Sym symbol = cubin.symbol(index);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        cubin.symbol_name(index).find(headers_function) != std::string_view::npos) {
      remove_yields(cubin, symbol);
    }
  }
}

}  // namespace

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

std::string graft_cubin(elf_file cubin, bool delays_traps) {
  const auto vprintf = find_vprintf(cubin);
  if (!vprintf) throw refusal("it does not print");
  if (cubin.header().e_type != ET_EXEC) throw refusal("it is not linked");
  const std::string writer_image = writer_cubin(cubin_architecture(cubin));
  const elf_file writer(writer_image);

  keep_headers_from_yielding(cubin);
  const size_t own_sections = cubin.section_count();
  writer_linker linked(cubin, writer, *vprintf);
  if (delays_traps) {
    for (const size_t function : possible_callers(cubin)) linked.delay_traps(function);
  }
  for (size_t index = 1; index < own_sections; ++index) {
    if (cubin.section(index).sh_type != nv_info_type) continue;
    std::string info = with_extern_moved(cubin.contents(index), *vprintf, linked.drivers_vprintf());
    if (info != cubin.contents(index)) cubin.edit(index) = std::move(info);
  }
  cubin.edit(cubin.require_section(".nv.info")).insert(0, linked.describe_functions());
  return cubin.serialize();
}

}  // namespace devprint::cuda
