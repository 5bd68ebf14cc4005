#include "binary/elf_reader.hpp"

#include <ar.h>
#include <gelf.h>

#include <algorithm>

#include "binary/bytes.hpp"

namespace devprint {
namespace {

template <class T>
T* require(T* from_libelf) {
  if (from_libelf == nullptr) throw refusal(std::string("it is malformed: ") + elf_errmsg(-1));
  return from_libelf;
}

// Calls visit(elf, section, header) for each section.
template <class Visit>
void visit_sections(std::string_view file, Visit visit) {
  // libelf takes a file that ends before its section headers for one that has none.
  const Elf64_Ehdr header = elf_header(file);
  if (header.e_shoff == 0) throw refusal("it has no section headers");
  slice(file, header.e_shoff, std::max<size_t>(header.e_shnum, 1) * sizeof(Elf64_Shdr));
  const elf_handle elf = open_elf(file);
  require(elf.get());
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    GElf_Shdr its_header{};
    visit(elf.get(), section, *require(gelf_getshdr(section, &its_header)));
  }
}

}  // namespace

elf_handle open_elf(std::string_view bytes) {
  elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end};
}

Elf64_Ehdr elf_header(std::string_view file) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    throw refusal("it is not a 64-bit little-endian ELF file");
  return header;
}

std::vector<named_bytes> elf_sections(std::string_view file) {
  std::vector<named_bytes> sections;
  visit_sections(file, [&](Elf* elf, Elf_Scn* /*section*/, const GElf_Shdr& header) {
    if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL) return;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    sections.push_back({require(elf_strptr(elf, names, header.sh_name)),
                        slice(file, header.sh_offset, header.sh_size)});
  });
  return sections;
}

std::string elf_note(std::string_view file, std::string_view owner, Elf64_Word type) {
  std::string contents;
  visit_sections(file, [&](Elf* /*elf*/, Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_NOTE) return;
    Elf_Data* const data = require(elf_getdata(section, nullptr));
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    GElf_Nhdr note{};
    size_t name = 0;
    size_t body = 0;
    for (size_t at = 0;
         contents.empty() && (at = gelf_getnote(data, at, &note, &name, &body)) != 0;) {
      if (note.n_type == type && slice(bytes, name, note.n_namesz).starts_with(owner))
        contents = slice(bytes, body, note.n_descsz);
    }
  });
  return contents;
}

std::vector<named_bytes> archive_members(std::string_view archive) {
  const elf_handle whole = open_elf(archive);
  require(whole.get());
  std::vector<named_bytes> members;
  size_t end = SARMAG;
  for (Elf_Cmd command = ELF_C_READ_MMAP; end < archive.size();) {
    // libelf would cut a member short at the end of the file, or stop there without a word.
    const auto stored = read_at<ar_hdr>(archive, end);
    const std::string digits(stored.ar_size, sizeof stored.ar_size);
    const auto bytes =
        slice(archive, end + sizeof stored, std::strtoull(digits.c_str(), nullptr, 10));
    const elf_handle member(require(elf_begin(-1, command, whole.get())), elf_end);
    members.push_back({require(elf_getarhdr(member.get()))->ar_name, bytes});
    end = round_up(end + sizeof stored + bytes.size(), 2);
    command = elf_next(member.get());
  }
  return members;
}

}  // namespace devprint
