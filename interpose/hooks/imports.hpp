// Redirects the calls that one loaded library makes, and no other's.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/elf_image.hpp"

namespace devprint {

struct import_redirect {
  std::string_view symbol;
  void* replacement;
};

template <class Function>
import_redirect redirect(std::string_view symbol, Function* replacement) {
  return {symbol, reinterpret_cast<void*>(replacement)};
}

struct loaded_library : elf_image {
  std::string path;     // empty for the program
  const void* address;  // within it

  // Whether its file name begins with `prefix`.
  [[nodiscard]] bool is_named(std::string_view prefix) const {
    return std::string_view(path).substr(path.rfind('/') + 1).starts_with(prefix);
  }
};

// With no prefix, everything that is loaded.
std::vector<loaded_library> libraries_named(std::string_view prefix = {});

using library_handle = std::unique_ptr<void, int (*)(void*)>;

// Keeps a library loaded, after waiting for a thread that is still loading it. Null if it has gone.
library_handle hold(const loaded_library& object);

// Rewrites one slot. Thread-safe.
void redirect_import(const elf_image& image, const import_slot& slot, void* replacement);

// Rewrites a library's global offset table. Doing so again is harmless. Returns the number of its
// imports that are in `redirects`.
size_t redirect_imports(const loaded_library& object, std::span<const import_redirect> redirects);

// The same for the library that contains `address`, which must stay loaded.
size_t redirect_imports(const void* address, std::span<const import_redirect> redirects);

}  // namespace devprint
