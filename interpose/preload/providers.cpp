#include "preload/providers.hpp"

#include <array>

#include "support/real_dlsym.hpp"

// The loader defines it. A strong reference would make the preload need more than libc.
#pragma weak _r_debug

namespace devprint {
namespace {

link_map* object_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0 ? object
                                                                                          : nullptr;
}

bool answers_to(const link_map& object, const char* name) {
  const dynamic_section tables(object);
  const uint64_t soname = tables.value(DT_SONAME);
  const char* const slash = std::strrchr(object.l_name, '/');
  return (soname != 0 && std::strcmp(tables.text(soname), name) == 0) ||
         (slash != nullptr && std::strcmp(slash + 1, name) == 0) ||
         std::strcmp(object.l_name, name) == 0;
}

// The loader's list of libraries, which is in the order of loading.
struct library_list {
  const link_map* first;
  const link_map* self;  // the preload

  // As for dlsym, code that is in no library counts as the program's.
  [[nodiscard]] const link_map* entry_of(const elf_image& image) const {
    const Elf64_Dyn* const entries = image.dynamic_entries();
    for (const link_map* object = first; object != nullptr; object = object->l_next) {
      if (object->l_ld == entries) return object;
    }
    return first;
  }

  [[nodiscard]] const link_map* named(const char* name) const {
    const link_map* object = first;
    while (object != nullptr && !answers_to(*object, name)) object = object->l_next;
    return object;
  }

  // The library that was given to dlopen. Each of the others follows one that needs it.
  [[nodiscard]] const link_map* root_of(const link_map* object) const {
    for (const link_map* earlier = object->l_prev; earlier != nullptr; earlier = earlier->l_prev) {
      dynamic_section(*earlier).for_each_needed([&](const char* name) {
        if (answers_to(*object, name) && named(name) == object) object = earlier;
      });
    }
    return object;
  }

  // Breadth first, as the loader searches.
  [[nodiscard]] definition find_from(const link_map* root, symbol_name wanted) const {
    std::array<const link_map*, 512> scope = {root};
    size_t size = 1;
    definition found = dynamic_section(*root).find(wanted);
    for (size_t next = 0; next < size && found.address == nullptr; ++next) {
      dynamic_section(*scope[next]).for_each_needed([&](const char* name) {
        if (found.address != nullptr || size == scope.size()) return;
        const link_map* const needed = named(name);
        if (needed == nullptr || std::ranges::count(std::span(scope).first(size), needed) != 0)
          return;
        scope[size++] = needed;
        if (needed != self) found = dynamic_section(*needed).find(wanted);
      });
    }
    return found;
  }
};

// Calls search(library_list) while the list cannot change.
template <class Search>
definition search_libraries(Search search) {
  const link_map* const self = this_library();
  definition found;
  any_image([&](const dl_phdr_info& /*object*/, const elf_image& /*image*/) {
    const link_map* first = self;
    while (first->l_prev != nullptr) first = first->l_prev;
    found = search(library_list{first, self});
    return true;
  });
  return found;
}

}  // namespace

link_map* this_library() { return object_at(reinterpret_cast<const void*>(&object_at)); }

bool is_ours(const void* function) {
  return image_at(reinterpret_cast<const void*>(&object_at)).contains(function);
}

definition find_global(symbol_name wanted) {
  void* const first = real_dlsym()(RTLD_NEXT, wanted.symbol);
  if (wanted.version == nullptr) return {first};
  // dlvsym passes over a function with no version, such as a profiler's, which the loader takes.
  const definition found = image_at(first).dynamic().find(wanted);
  return found.address != nullptr ? found
                                  : definition{dlvsym(RTLD_NEXT, wanted.symbol, wanted.version)};
}

definition find_local(const elf_image& caller, symbol_name wanted) {
  return search_libraries([&](const library_list& libraries) {
    return libraries.find_from(libraries.root_of(libraries.entry_of(caller)), wanted);
  });
}

definition find_needed(const elf_image& caller, symbol_name wanted) {
  return search_libraries([&](const library_list& libraries) {
    return libraries.find_from(libraries.entry_of(caller), wanted);
  });
}

definition find_linked(symbol_name wanted) {
  return search_libraries(
      [&](const library_list& libraries) { return libraries.find_from(libraries.first, wanted); });
}

void* find_any(const char* symbol) {
  if (void* const global = find_global({symbol}).address) return global;
  const auto first_loaded = [&](const library_list& libraries) {
    definition found;
    for (const link_map* object = libraries.self->l_next;
         object != nullptr && found.address == nullptr; object = object->l_next)
      found = dynamic_section(*object).find({symbol});
    return found;
  };
  return search_libraries(first_loaded).address;
}

// It needs no lock, as the list up to libc never changes.
void* find_up_to_libc(const char* symbol) {
  void* found = nullptr;
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    const dynamic_section tables(*object);
    if (object->l_ld == +_DYNAMIC) {
      found = nullptr;
    } else if (found == nullptr) {
      found = tables.find({symbol}).address;
    }
    if (tables.find({"gnu_get_libc_version"}).address != nullptr) break;
  }
  return found;
}

bool keep_loaded(const void* function) {
  const link_map* const object = object_at(function);
  return object != nullptr && dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

}  // namespace devprint
