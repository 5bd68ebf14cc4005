// The ELF tables of a loaded library, as they lie in memory. It needs only libc.
#pragma once

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace devprint {

// A symbol, and the version that a reference asks for or a definition has.
struct symbol_name {
  const char* symbol = nullptr;
  const char* version = nullptr;
};

struct definition {
  void* address = nullptr;
  const char* version = nullptr;
};

class dynamic_section {
 public:
  dynamic_section(uintptr_t base, const Elf64_Dyn* entries) : base_(base), entries_(entries) {}
  explicit dynamic_section(const link_map& object) : dynamic_section(object.l_addr, object.l_ld) {}

  [[nodiscard]] uint64_t value(Elf64_Sxword tag) const {
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The loader has added the base to some of the addresses, and to none in a read-only section.
  template <class T>
  [[nodiscard]] const T* table(Elf64_Sxword tag) const {
    const uint64_t address = value(tag);
    return std::bit_cast<const T*>(address != 0 && address < base_ ? base_ + address : address);
  }

  [[nodiscard]] const char* text(uint64_t offset) const { return table<char>(DT_STRTAB) + offset; }

  // Calls visit(name) for each library that this one needs.
  template <class Visit>
  void for_each_needed(Visit visit) const {
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_NEEDED) visit(text(entry->d_un.d_val));
    }
  }

  // Of the symbol at `index`, whether it is needed or defined. Null if it has none.
  [[nodiscard]] const char* version_of(size_t index) const {
    const unsigned number = version_entry(index) & ~hidden_version;
    if (number <= VER_NDX_GLOBAL) return nullptr;
    for (const auto* file = table<Elf64_Verneed>(DT_VERNEED); file != nullptr;
         file = follow<Elf64_Verneed>(file, file->vn_next)) {
      for (const auto* each = follow<Elf64_Vernaux>(file, file->vn_aux); each != nullptr;
           each = follow<Elf64_Vernaux>(each, each->vna_next)) {
        if (each->vna_other == number) return text(each->vna_name);
      }
    }
    for (const auto* each = table<Elf64_Verdef>(DT_VERDEF); each != nullptr;
         each = follow<Elf64_Verdef>(each, each->vd_next)) {
      const auto* name = follow<Elf64_Verdaux>(each, each->vd_aux);
      if (each->vd_ndx == number && name != nullptr) return text(name->vda_name);
    }
    return nullptr;
  }

  // The function in this library that satisfies a reference. One with no version satisfies any.
  [[nodiscard]] definition find(symbol_name wanted) const {
    const auto [first, end] = candidates(wanted.symbol);
    for (size_t index = first; index < end; ++index) {
      const Elf64_Sym& each = table<Elf64_Sym>(DT_SYMTAB)[index];
      if (each.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(each.st_info) == STT_GNU_IFUNC ||
          std::strcmp(text(each.st_name), wanted.symbol) != 0)
        continue;
      const char* const version = version_of(index);
      if (version != nullptr && wanted.version != nullptr
              ? std::strcmp(version, wanted.version) == 0
              : (version_entry(index) & hidden_version) == 0)
        return {std::bit_cast<void*>(base_ + each.st_value), version};
    }
    return {};
  }

 private:
  static constexpr unsigned hidden_version = 0x8000;

  template <class T>
  static const T* follow(const void* from, uint32_t offset) {
    if (offset == 0) return nullptr;
    return reinterpret_cast<const T*>(static_cast<const char*>(from) + offset);
  }

  [[nodiscard]] unsigned version_entry(size_t index) const {
    const auto* versions = table<Elf64_Versym>(DT_VERSYM);
    return versions != nullptr ? versions[index] : VER_NDX_GLOBAL;
  }

  // The range of the symbol table in which a definition of `symbol` would be.
  [[nodiscard]] std::pair<size_t, size_t> candidates(const char* symbol) const {
    const auto* header = table<uint32_t>(DT_GNU_HASH);
    if (header == nullptr) {
      const auto* older = table<uint32_t>(DT_HASH);
      return {0, older != nullptr ? older[1] : 0};
    }
    const std::span buckets(header + 4 + size_t{2} * header[2], header[0]);
    uint32_t hash = 5381;
    for (; *symbol != '\0'; ++symbol) hash = hash * 33 + static_cast<unsigned char>(*symbol);
    const size_t first = buckets.empty() ? 0 : buckets[hash % buckets.size()];
    if (first == 0) return {};
    const uint32_t* const chains = buckets.data() + buckets.size();
    size_t last = first;
    while (chains[last - header[1]] % 2 == 0) ++last;
    return {first, last + 1};
  }

  uintptr_t base_;
  const Elf64_Dyn* entries_;
};

// A word that the loader fills with a symbol's address.
struct import_slot {
  void** word;
  const char* symbol;
  size_t index;   // in the symbol table
  uint64_t type;  // of its relocation

  [[nodiscard]] void* value() const { return __atomic_load_n(word, __ATOMIC_RELAXED); }
};

struct elf_image {
  uintptr_t base = 0;
  std::span<const Elf64_Phdr> segments;

  [[nodiscard]] const Elf64_Phdr* segment_at(uintptr_t address, Elf64_Word type) const {
    const auto found = std::ranges::find_if(segments, [&](const Elf64_Phdr& each) {
      return each.p_type == type && address - base - each.p_vaddr < each.p_memsz;
    });
    return found != segments.end() ? &*found : nullptr;
  }

  [[nodiscard]] bool contains(const void* address) const {
    return segment_at(reinterpret_cast<uintptr_t>(address), PT_LOAD) != nullptr;
  }

  [[nodiscard]] const Elf64_Dyn* dynamic_entries() const {
    const auto found = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    return found != segments.end() ? std::bit_cast<const Elf64_Dyn*>(base + found->p_vaddr)
                                   : nullptr;
  }

  [[nodiscard]] dynamic_section dynamic() const { return {base, dynamic_entries()}; }

  [[nodiscard]] symbol_name name_of(const import_slot& slot) const {
    return {slot.symbol, dynamic().version_of(slot.index)};
  }

  // Calls visit(import_slot) for the global offset table, and for function pointers in static data.
  template <class Visit>
  void for_each_import(Visit visit) const {
    const dynamic_section tables = dynamic();
    const auto* symbols = tables.table<Elf64_Sym>(DT_SYMTAB);
    const char* const names = tables.text(0);
    const auto relocations = [&](Elf64_Sxword table, Elf64_Sxword size) {
      return std::span(tables.table<Elf64_Rela>(table), tables.value(size) / sizeof(Elf64_Rela));
    };
    for (const auto table : {relocations(DT_JMPREL, DT_PLTRELSZ),
                             relocations(DT_RELA, DT_RELASZ).subspan(tables.value(DT_RELACOUNT))}) {
      for (const Elf64_Rela& each : table) {
        const auto type = ELF64_R_TYPE(each.r_info);
        const auto index = ELF64_R_SYM(each.r_info);
        if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
            (type == R_X86_64_64 && each.r_addend == 0 && each.r_offset % sizeof(void*) == 0)) {
          visit(import_slot{std::bit_cast<void**>(base + each.r_offset),
                            names + symbols[index].st_name, index, type});
        }
      }
    }
  }

  // Whether the loader has left the slot to be filled at its first call.
  [[nodiscard]] bool is_unbound(const import_slot& slot) const {
    void* const value = slot.value();
    return slot.type == R_X86_64_JUMP_SLOT && contains(value) &&
           value != dynamic().find(name_of(slot)).address;
  }

  // Returns false if the slot cannot be written. Only one thread may patch a library at a time, or
  // one could protect a page just before the other stores.
  [[nodiscard]] bool patch(const import_slot& slot, void* value) const {
    if (slot.value() == value) return true;
    const auto address = reinterpret_cast<uintptr_t>(slot.word);
    const Elf64_Phdr* const segment = segment_at(address, PT_LOAD);
    if (segment == nullptr || (segment->p_flags & PF_W) == 0) return false;
    const auto page_size = static_cast<uintptr_t>(getpagesize());
    const uintptr_t page = address - address % page_size;
    // The loader protects only the pages that end within the RELRO segment.
    const bool read_only = segment_at(page + page_size - 1, PT_GNU_RELRO) != nullptr;
    if (read_only && mprotect(std::bit_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0)
      return false;
    __atomic_store_n(slot.word, value, __ATOMIC_RELEASE);
    if (read_only) mprotect(std::bit_cast<void*>(page), page_size, PROT_READ);
    return true;
  }
};

// Calls visit(dl_phdr_info, elf_image) for each library until it returns true, and returns whether
// it did. No library is added or removed meanwhile. `visit` must not call dlopen, dlsym or dladdr,
// which take the loader's locks in the other order.
template <class Visit>
bool any_image(Visit visit) {
  const auto call = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    const elf_image image{object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}};
    return (*static_cast<Visit*>(data))(*object, image) ? 1 : 0;
  };
  return dl_iterate_phdr(call, &visit) != 0;
}

// One with no segments if `address` is in no library.
inline elf_image image_at(const void* address) {
  elf_image found;
  any_image([&](const dl_phdr_info& /*object*/, const elf_image& image) {
    if (image.contains(address)) found = image;
    return !found.segments.empty();
  });
  return found;
}

}  // namespace devprint
