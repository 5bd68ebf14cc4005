#include "hooks/imports.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>
#include <system_error>

#include "support/process_local.hpp"

namespace devprint {
namespace {

// Nothing else is locked under it. A forked child gets its own, as a thread that it lacks may hold
// the parent's.
struct patch_mutex : std::mutex {};

size_t redirect_imports(const elf_image& image, std::span<const import_redirect> redirects) {
  size_t count = 0;
  image.for_each_import([&](const import_slot& slot) {
    // Unlike the global offset table, a pointer in static data is the library's to change.
    if (slot.type == R_X86_64_64) return;
    const auto found =
        std::ranges::find(redirects, std::string_view(slot.symbol), &import_redirect::symbol);
    if (found == redirects.end()) return;
    redirect_import(image, slot, found->replacement);
    ++count;
  });
  return count;
}

}  // namespace

std::vector<loaded_library> libraries_named(std::string_view prefix) {
  std::vector<loaded_library> found;
  any_image([&](const dl_phdr_info& object, const elf_image& image) {
    loaded_library each{image, object.dlpi_name, object.dlpi_phdr};
    if (each.is_named(prefix)) found.push_back(std::move(each));
    return false;
  });
  return found;
}

library_handle hold(const loaded_library& object) {
  library_handle handle(
      dlopen(object.path.empty() ? nullptr : object.path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
      dlclose);
  // It may have been closed, and opened again elsewhere.
  link_map* opened = nullptr;
  if (handle == nullptr ||
      dlinfo(handle.get(), RTLD_DI_LINKMAP, static_cast<void*>(&opened)) != 0 ||
      opened->l_addr != object.base)
    handle.reset();
  return handle;
}

void redirect_import(const elf_image& image, const import_slot& slot, void* replacement) {
  const std::lock_guard<std::mutex> lock(process_local<patch_mutex>());
  if (!image.patch(slot, replacement))
    throw std::system_error(errno, std::generic_category(), "cannot tap the GPU runtime's output");
}

size_t redirect_imports(const loaded_library& object, std::span<const import_redirect> redirects) {
  const library_handle handle = hold(object);
  return handle != nullptr ? redirect_imports(static_cast<const elf_image&>(object), redirects) : 0;
}

size_t redirect_imports(const void* address, std::span<const import_redirect> redirects) {
  return redirect_imports(image_at(address), redirects);
}

}  // namespace devprint
