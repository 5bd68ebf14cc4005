#include "cuda/graft/elf_file.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <array>

#include "binary/elf_reader.hpp"

namespace devprint::cuda {
namespace {

// Relocatable cubins mark their zero-filled sections with types of NVIDIA's own.
bool occupies_file(const Elf64_Shdr& section) {
  constexpr Elf64_Word global = SHT_LOPROC + 7;
  constexpr Elf64_Word local = SHT_LOPROC + 9;
  constexpr Elf64_Word shared = SHT_LOPROC + 10;
  constexpr Elf64_Word reserved_shared = SHT_LOPROC + 21;
  constexpr std::array<Elf64_Word, 6> empty = {SHT_NULL, SHT_NOBITS, global,
                                               local,    shared,     reserved_shared};
  return std::ranges::find(empty, section.sh_type) == empty.end();
}

void require(bool libelf_succeeded) {
  if (!libelf_succeeded) throw refusal(fmt::format("libelf cannot read it: {}", elf_errmsg(-1)));
}

}  // namespace

size_t elf_size(const void* image) {
  // The driver is given no size either; this view only limits how far the headers may point.
  const std::string_view bytes(static_cast<const char*>(image), max_module_bytes);
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA)
    throw refusal("it is not a 64-bit cubin");
  size_t size = sizeof header;
  const auto include = [&](size_t offset, size_t length) {
    require_module_size(std::max({offset, length, offset + length}));  // the sum may wrap
    size = std::max(size, offset + length);
  };
  include(header.e_shoff, sizeof(Elf64_Shdr));
  const size_t count =
      header.e_shnum != 0 ? header.e_shnum : read_at<Elf64_Shdr>(bytes, header.e_shoff).sh_size;
  require_module_size(count);
  include(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  include(header.e_shoff, count * sizeof(Elf64_Shdr));
  for (size_t index = 0; index < count; ++index) {
    const auto section = read_at<Elf64_Shdr>(bytes, header.e_shoff + index * sizeof(Elf64_Shdr));
    if (occupies_file(section)) include(section.sh_offset, section.sh_size);
  }
  return size;
}

elf_file::elf_file(std::string_view image) : image_(image) {
  // Checked first, as libelf would swap the bytes of a foreign file in place.
  const auto identity = read_at<Elf64_Ehdr>(image, 0);
  if (identity.e_ident[EI_CLASS] != ELFCLASS64 || identity.e_ident[EI_DATA] != ELFDATA2LSB ||
      identity.e_machine != EM_CUDA) {
    throw refusal("it is not a 64-bit cubin");
  }
  const elf_handle elf = open_elf(image);
  size_t count = 0;
  require(elf != nullptr && gelf_getehdr(elf.get(), &header_) != nullptr &&
          elf_getshdrnum(elf.get(), &count) == 0 &&
          elf_getshdrstrndx(elf.get(), &section_names_) == 0);
  for (size_t index = 0; index < count; ++index) {
    section_state& section = sections_.emplace_back();
    require(gelf_getshdr(elf_getscn(elf.get(), index), &section.header) != nullptr);
    if (occupies_file(section.header))
      section.original = slice(image, section.header.sh_offset, section.header.sh_size);
    if (section.header.sh_type == SHT_SYMTAB && symbol_table_ == 0) symbol_table_ = index;
  }
  if (symbol_table_ == 0) throw refusal("it has no symbol table");
}

const elf_file::section_state& elf_file::at(size_t index) const {
  if (index >= sections_.size()) throw refusal("it refers to a missing section");
  return sections_[index];
}

std::string_view elf_file::contents(size_t index) const {
  const section_state& section = at(index);
  return section.edited ? *section.edited : section.original;
}

std::string_view elf_file::string_at(size_t table, size_t offset) const {
  const std::string_view strings = contents(table);
  return slice(strings, offset, strings.find('\0', offset) - offset);
}

std::string_view elf_file::section_name(size_t index) const {
  return string_at(section_names_, section(index).sh_name);
}

std::optional<size_t> elf_file::find_section(std::string_view name) const {
  for (size_t index = 1; index < section_count(); ++index) {
    if (section_name(index) == name) return index;
  }
  return std::nullopt;
}

size_t elf_file::require_section(std::string_view name) const {
  const auto index = find_section(name);
  if (!index) throw refusal(fmt::format("it has no {} section", name));
  return *index;
}

std::string& elf_file::edit(size_t index) {
  const std::string_view current = contents(index);
  auto& edited = sections_[index].edited;
  return edited ? *edited : edited.emplace(current);
}

Elf64_Word elf_file::add_string(size_t table, std::string_view text) {
  std::string& strings = edit(table);
  const auto offset = static_cast<Elf64_Word>(strings.size());
  strings += text;
  strings += '\0';
  return offset;
}

size_t elf_file::add_section(std::string_view name, Elf64_Shdr header, std::string_view contents) {
  if (sections_.size() + 1 >= SHN_LORESERVE) throw refusal("it has too many sections");
  header.sh_name = add_string(section_names_, name);
  sections_.push_back({header, {}, std::string(contents)});
  return sections_.size() - 1;
}

size_t elf_file::reserve(size_t index, size_t size, size_t alignment) {
  if (section(index).sh_type != SHT_NOBITS)
    throw refusal("its globals are laid out in an unknown way");
  Elf64_Shdr& header = sections_[index].header;
  const size_t offset = round_up(header.sh_size, alignment);
  header.sh_size = offset + size;
  header.sh_addralign = std::max(header.sh_addralign, alignment);
  return offset;
}

Elf64_Sym elf_file::symbol(size_t index) const {
  return read_at<Elf64_Sym>(contents(symbol_table_), index * sizeof(Elf64_Sym));
}

std::string_view elf_file::symbol_name(size_t index) const {
  return string_at(section(symbol_table_).sh_link, symbol(index).st_name);
}

std::optional<size_t> elf_file::find_symbol(std::string_view name) const {
  for (size_t index = 1; index < symbol_count(); ++index) {
    if (symbol_name(index) == name) return index;
  }
  return std::nullopt;
}

void elf_file::set_symbol(size_t index, std::string_view name, Elf64_Sym value) {
  value.st_name = add_string(section(symbol_table_).sh_link, name);
  std::string& table = edit(symbol_table_);
  table.resize(std::max(table.size(), (index + 1) * sizeof value));
  write_at(table, index * sizeof value, value);
}

std::string elf_file::serialize() const {
  constexpr size_t alignment = 128;  // that of code, the strictest
  std::string file(image_);
  const auto place = [&](std::string_view bytes) {
    file.resize(round_up(file.size(), alignment));
    file += bytes;
    return file.size() - bytes.size();
  };

  std::string section_table;
  for (const section_state& section : sections_) {
    Elf64_Shdr placed = section.header;
    if (section.edited) placed.sh_offset = place(*section.edited);
    if (section.edited && occupies_file(placed)) placed.sh_size = section.edited->size();
    section_table += bytes_of(placed);
  }
  Elf64_Ehdr header = header_;
  header.e_shoff = place(section_table);
  header.e_shnum = static_cast<Elf64_Half>(sections_.size());

  // NVIDIA's tools put the program headers last, and readers take their end for the file's.
  if (header.e_phnum != 0) {
    header.e_phoff = place(slice(image_, header_.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
    for (size_t offset = header.e_phoff; offset < file.size(); offset += sizeof(Elf64_Phdr)) {
      auto segment = read_at<Elf64_Phdr>(file, offset);
      if (segment.p_offset == header_.e_phoff) segment.p_offset = header.e_phoff;
      write_at(file, offset, segment);
    }
  }
  write_at(file, 0, header);
  return file;
}

}  // namespace devprint::cuda
