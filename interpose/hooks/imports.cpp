#include "hooks/imports.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <system_error>

namespace devprint {
namespace {

// A library's ELF tables, as they lie in memory.
struct image {
  explicit image(const loaded_library& object) : base(object.base), segments(object.segments) {}

  uintptr_t base;
  std::span<const Elf64_Phdr> segments;

  [[nodiscard]] const Elf64_Phdr* segment_at(uintptr_t address, Elf64_Word type) const {
    const auto found = std::ranges::find_if(segments, [&](const Elf64_Phdr& each) {
      return each.p_type == type && address - base - each.p_vaddr < each.p_memsz;
    });
    return found != segments.end() ? &*found : nullptr;
  }

  // The loader has already added the base to the entries that are addresses.
  [[nodiscard]] uint64_t dynamic(Elf64_Sxword tag) const {
    const auto table = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (table == segments.end()) return 0;
    for (const auto* entry = std::bit_cast<const Elf64_Dyn*>(base + table->p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  [[nodiscard]] std::span<const Elf64_Rela> relocations(Elf64_Sxword table,
                                                        Elf64_Sxword size) const {
    return {std::bit_cast<const Elf64_Rela*>(dynamic(table)), dynamic(size) / sizeof(Elf64_Rela)};
  }

  void patch(uintptr_t address, void* value) const {
    const std::atomic_ref slot(*std::bit_cast<void**>(address));
    if (slot == value) return;
    const auto page_size = static_cast<uintptr_t>(getpagesize());
    const uintptr_t page = address - address % page_size;
    // The loader protects only the pages that end within the RELRO segment.
    const bool read_only = segment_at(page + page_size - 1, PT_GNU_RELRO) != nullptr;
    if (read_only && mprotect(std::bit_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot tap the GPU runtime's output");
    }
    slot = value;
    if (read_only) mprotect(std::bit_cast<void*>(page), page_size, PROT_READ);
  }
};

// `wanted` runs under the loader's lock, so it may read an object that another thread is closing.
template <class Predicate>
std::vector<loaded_library> libraries_where(Predicate wanted) {
  struct search {
    Predicate& wanted;
    std::vector<loaded_library> found;
  } state{wanted, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        auto& self = *static_cast<search*>(data);
        loaded_library each{object->dlpi_name,
                            object->dlpi_phdr,
                            object->dlpi_addr,
                            {object->dlpi_phdr, object->dlpi_phnum}};
        if (self.wanted(each)) self.found.push_back(std::move(each));
        return 0;
      },
      &state);
  return std::move(state.found);
}

}  // namespace

size_t redirect_imports(const loaded_library& object, std::span<const import_redirect> redirects) {
  const image target(object);
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(target.dynamic(DT_SYMTAB));
  const auto* names = std::bit_cast<const char*>(target.dynamic(DT_STRTAB));
  size_t count = 0;
  for (const auto table :
       {target.relocations(DT_JMPREL, DT_PLTRELSZ), target.relocations(DT_RELA, DT_RELASZ)}) {
    for (const Elf64_Rela& relocation : table) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const std::string_view name = names + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
      const auto found = std::ranges::find(redirects, name, &import_redirect::symbol);
      if (found == redirects.end()) continue;
      target.patch(target.base + relocation.r_offset, found->replacement);
      ++count;
    }
  }
  return count;
}

size_t redirect_imports(const void* address, std::span<const import_redirect> redirects) {
  const auto found = libraries_where([&](const loaded_library& each) {
    return image(each).segment_at(reinterpret_cast<uintptr_t>(address), PT_LOAD) != nullptr;
  });
  return found.empty() ? 0 : redirect_imports(found.front(), redirects);
}

std::vector<loaded_library> libraries_named(std::string_view prefix) {
  return libraries_where([&](const loaded_library& each) { return each.is_named(prefix); });
}

}  // namespace devprint
