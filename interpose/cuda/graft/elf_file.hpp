// A cubin as an ELF file that can be added to.
#pragma once

#include <elf.h>

#include <deque>
#include <optional>
#include <string>

#include "binary/bytes.hpp"

namespace devprint::cuda {

// The size of the ELF file at `image`, as its headers give it.
size_t elf_size(const void* image);

// Nothing in the original moves: changed and new sections are written after its end. That keeps
// intact whatever we do not understand, such as sections that share their bytes.
class elf_file {
 public:
  // `image` must outlive this object. Throws refusal unless it is a well-formed cubin.
  explicit elf_file(std::string_view image);

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }

  [[nodiscard]] size_t section_count() const { return sections_.size(); }
  [[nodiscard]] const Elf64_Shdr& section(size_t index) const { return at(index).header; }
  [[nodiscard]] std::string_view section_name(size_t index) const;
  [[nodiscard]] std::string_view contents(size_t index) const;
  [[nodiscard]] std::optional<size_t> find_section(std::string_view name) const;
  // Throws refusal if there is none.
  [[nodiscard]] size_t require_section(std::string_view name) const;
  std::string& edit(size_t index);
  size_t add_section(std::string_view name, Elf64_Shdr header, std::string_view contents);

  // Adds room to a section that has no bytes in the file, and returns the room's offset.
  size_t reserve(size_t index, size_t size, size_t alignment);

  [[nodiscard]] size_t symbol_table() const { return symbol_table_; }
  [[nodiscard]] size_t symbol_count() const {
    return contents(symbol_table_).size() / sizeof(Elf64_Sym);
  }
  [[nodiscard]] Elf64_Sym symbol(size_t index) const;
  [[nodiscard]] std::string_view symbol_name(size_t index) const;
  [[nodiscard]] std::optional<size_t> find_symbol(std::string_view name) const;
  // An index of symbol_count() adds a symbol.
  void set_symbol(size_t index, std::string_view name, Elf64_Sym value);

  [[nodiscard]] std::string serialize() const;

 private:
  struct section_state {
    Elf64_Shdr header;
    std::string_view original;
    std::optional<std::string> edited;
  };

  [[nodiscard]] const section_state& at(size_t index) const;
  [[nodiscard]] std::string_view string_at(size_t table, size_t offset) const;
  Elf64_Word add_string(size_t table, std::string_view text);

  std::string_view image_;
  Elf64_Ehdr header_{};
  std::deque<section_state> sections_;
  size_t section_names_ = 0;
  size_t symbol_table_ = 0;
};

}  // namespace devprint::cuda
