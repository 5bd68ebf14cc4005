#include "cuda/graft/graft.hpp"

#include <fatbinary_section.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cuda/graft/cubin.hpp"
#include "cuda/graft/fatbin.hpp"
#include "cuda/graft/writer.hpp"

namespace devprint::cuda {
namespace {

using code = fatbin_entry::code;
using replacement = std::optional<std::string>;  // nothing if the code cannot print

// Those on which the GPU tests have passed.
constexpr std::array tested_architectures = {90U};

// Stops at the first difference, so it does not read past the end of a short text.
bool has_magic(const void* image, uint32_t magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic),
                      sizeof magic) == 0;
}

void require_permission(const graft_target& target) {
  if (target.mode == graft_mode::never) throw refusal("--graft is never");
}

replacement replace_cubin(std::string_view image, const graft_target& target) {
  elf_file cubin(image);
  if (!cubin_prints(cubin)) return std::nullopt;
  require_permission(target);
  const unsigned architecture = cubin_architecture(cubin);
  if (target.mode != graft_mode::always &&
      std::ranges::count(tested_architectures, architecture) == 0) {
    throw refusal(
        fmt::format("grafting is untested on sm_{} (--graft always tries it)", architecture));
  }
  return graft_cubin(std::move(cubin));
}

replacement replace_ptx(std::string_view ptx, const graft_target& target) {
  if (!ptx_prints(ptx)) return std::nullopt;
  require_permission(target);
  return target.links_writer ? redirect_ptx(ptx) : graft_ptx(ptx, target.stock_registers);
}

// Machine code if there is any for the device: PTX never takes its place.
std::vector<const fatbin_entry*> drivers_choice(std::span<const fatbin_entry> entries,
                                                unsigned architecture, const graft_target& target) {
  auto cubins = best_entries(entries, code::cubin, architecture);
  return cubins.empty() || target.prefers_ptx ? best_entries(entries, code::ptx, architecture)
                                              : cubins;
}

replacement replace_fatbin(std::string_view fatbin, const graft_target& target) {
  const auto entries = parse_fatbin(fatbin);
  std::map<const fatbin_entry*, replacement> chosen;
  bool prints = false;
  for (const unsigned architecture : target.architectures) {
    for (const fatbin_entry* entry : drivers_choice(entries, architecture, target)) {
      if (chosen.contains(entry) || !may_print(*entry)) continue;
      const auto replace = entry->kind == code::cubin ? replace_cubin : replace_ptx;
      prints |= (chosen[entry] = replace(entry->unpack(), target)).has_value();
    }
  }
  if (!prints) return std::nullopt;

  fatbin_builder builder;
  for (const fatbin_entry& entry : entries) {
    if (const replacement& grafted = chosen[&entry]) {
      builder.add(entry, *grafted);
    } else if (std::ranges::any_of(target.architectures,
                                   [&](unsigned each) { return entry.runs_on(each); })) {
      builder.add(entry);
    }
  }
  return std::move(builder).finish();
}

replacement replace_image(std::string_view image, const graft_target& target) {
  require_module_size(image.size());
  if (image.starts_with(bytes_of(fatbin_magic))) return replace_fatbin(image, target);
  if (image.starts_with(ELFMAG)) return replace_cubin(image, target);
  return replace_ptx(image.substr(0, image.find('\0')), target);
}

std::string_view whole_image(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (has_magic(image, fatbin_magic)) return {bytes, fatbin_size(image)};
  if (has_magic(image, read_at<uint32_t>(ELFMAG, 0))) return {bytes, elf_size(image)};
  return bytes;
}

// Returns the address of the copy that `result` keeps. It is on the heap, and so aligned.
char* keep(std::string_view bytes, graft_result& result) {
  auto part = std::make_unique<std::string>(bytes);
  part->reserve(sizeof(std::string));
  char* const address = part->data();
  result.parts.push_back(std::move(part));
  return address;
}

// With -rdc the wrapper also lists the fatbins that were linked. If the result has no code for the
// device, the driver compiles and links their PTX instead.
void replace_linked_units(__fatBinC_Wrapper_t& wrapper, graft_target target, graft_result& result) {
  const auto linked = parse_fatbin(whole_image(wrapper.data));
  std::erase_if(target.architectures,
                [&](unsigned each) { return !drivers_choice(linked, each, target).empty(); });
  if (target.architectures.empty()) return;
  // Compiled from PTX, the writer could need more registers than a kernel's launch bounds allow.
  target.links_writer = true;

  std::string units;
  for (auto* unit = static_cast<const void* const*>(wrapper.filename_or_fatbins); *unit != nullptr;
       ++unit) {
    const replacement grafted = replace_image(whole_image(*unit), target);
    const void* const address = grafted ? keep(*grafted, result) : *unit;
    units += bytes_of(address);
  }
  if (result.parts.empty()) return;
  const void* const writer = writer_fatbin();
  units += bytes_of(writer);
  wrapper.filename_or_fatbins = keep(units.append(sizeof(void*), '\0'), result);
}

void replace_wrapper(__fatBinC_Wrapper_t wrapper, const graft_target& target,
                     graft_result& result) {
  if (wrapper.version == FATBINC_LINK_VERSION && wrapper.filename_or_fatbins != nullptr) {
    replace_linked_units(wrapper, target, result);
  }
  if (const replacement grafted = replace_image(whole_image(wrapper.data), target)) {
    wrapper.data = reinterpret_cast<decltype(wrapper.data)>(keep(*grafted, result));
  }
  if (!result.parts.empty()) keep(bytes_of(wrapper), result);
}

template <class Replace>
graft_result result_of(Replace replace) {
  graft_result result;
  try {
    replace(result);
  } catch (const refusal& reason) {
    return {graft_result::outcome::refused, reason.what(), {}};
  }
  if (!result.parts.empty()) result.what = graft_result::outcome::grafted;
  return result;
}

void replace_bare(std::string_view image, const graft_target& target, graft_result& result) {
  if (const replacement grafted = replace_image(image, target)) keep(*grafted, result);
}

}  // namespace

// Libraries load cubins of many megabytes, few of which print, so this unpacks only their starts.
bool may_print(const fatbin_entry& entry) {
  if (entry.kind != code::cubin) return true;
  for (size_t size = 256 << 10;; size *= 4) {
    const std::string start = entry.unpack_start(size);
    if (const auto prints = cubin_start_prints(start)) return *prints;
    if (start.size() < size) return true;
  }
}

graft_result graft_module(const void* image, const graft_target& target) {
  return result_of([&](graft_result& result) {
    if (has_magic(image, FATBINC_MAGIC)) {
      replace_wrapper(*static_cast<const __fatBinC_Wrapper_t*>(image), target, result);
    } else {
      replace_bare(whole_image(image), target, result);
    }
  });
}

graft_result graft_module(std::string_view image, const graft_target& target) {
  return result_of([&](graft_result& result) { replace_bare(image, target, result); });
}

}  // namespace devprint::cuda
