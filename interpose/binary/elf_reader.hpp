// Reads ELF files and archives through libelf. Results are views into the caller's bytes.
#pragma once

#include <elf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace devprint {

using elf_handle = std::unique_ptr<Elf, int (*)(Elf*)>;

// libelf's view of an ELF file or an archive; null if it has none.
elf_handle open_elf(std::string_view bytes);

struct named_bytes {
  std::string name;
  std::string_view bytes;
};

// Throws refusal unless the file is 64-bit and little-endian.
Elf64_Ehdr elf_header(std::string_view file);

// Those that have bytes in the file.
std::vector<named_bytes> elf_sections(std::string_view file);

// The contents of the first note with this owner and type; empty if there is none.
std::string elf_note(std::string_view file, std::string_view owner, Elf64_Word type);

std::vector<named_bytes> archive_members(std::string_view archive);

}  // namespace devprint
