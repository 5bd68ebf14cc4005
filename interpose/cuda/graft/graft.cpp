#include "cuda/graft/graft.hpp"

#include <fatbinary_section.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cuda/graft/cubin.hpp"
#include "cuda/graft/fatbin.hpp"
#include "cuda/graft/ptx.hpp"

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

void require_permission(const graft_target& target, unsigned architecture) {
  const std::string obstacle = obstacle_to_graft(target.mode, architecture);
  if (!obstacle.empty()) throw refusal(obstacle);
}

replacement replace_cubin(std::string_view image, const graft_target& target) {
  elf_file cubin(image);
  if (!cubin_prints(cubin)) return std::nullopt;
  require_permission(target, cubin_architecture(cubin));
  return graft_cubin(std::move(cubin), target.delays_traps);
}

// Machine code if there is any for the device: PTX never takes its place.
std::vector<const fatbin_entry*> drivers_choice(std::span<const fatbin_entry> entries,
                                                unsigned architecture, const graft_target& target) {
  auto cubins = best_entries(entries, code::cubin, architecture);
  return cubins.empty() || target.prefers_ptx ? best_entries(entries, code::ptx, architecture)
                                              : cubins;
}

// The driver may well choose an entry of a kind that is new to us.
std::vector<fatbin_entry> known_entries(std::string_view fatbin) {
  auto entries = parse_fatbin(fatbin);
  for (const fatbin_entry& entry : entries) {
    if (entry.kind != code::ptx && entry.kind != code::cubin && entry.kind != code::for_link_time) {
      throw refusal(fmt::format("its fatbin has an entry of the unknown kind {}",
                                static_cast<unsigned>(entry.kind)));
    }
  }
  return entries;
}

replacement compile_and_graft(std::string_view ptx, std::string_view options, unsigned architecture,
                              const graft_target& target) {
  if (!ptx_prints(ptx)) return std::nullopt;
  require_permission(target, architecture);
  const std::string all =
      fmt::format("--gpu-name=sm_{}{} {}", architecture, ptx_target_suffix(ptx), options);
  return replace_cubin(target.ptx.compile(ptx, all), target);
}

replacement link_and_graft(std::span<const std::string_view> units, unsigned architecture,
                           const graft_target& target) {
  const auto entry_prints = [](const fatbin_entry* entry) {
    if (!may_print(*entry)) return false;
    const std::string unpacked = entry->unpack();
    return entry->kind == code::cubin ? cubin_prints(elf_file(unpacked)) : ptx_prints(unpacked);
  };
  const auto unit_prints = [&](std::string_view unit) {
    const auto entries = known_entries(unit);
    return std::ranges::any_of(drivers_choice(entries, architecture, target), entry_prints);
  };
  if (std::ranges::none_of(units, unit_prints)) return std::nullopt;
  require_permission(target, architecture);
  return replace_cubin(target.ptx.link(units, architecture), target);
}

// Grafted machine code for the devices that have none, by architecture.
using compiled_code = std::map<unsigned, std::string>;

// A cubin by itself runs even where the driver is told to prefer PTX.
std::string package(compiled_code compiled, fatbin_builder others, const graft_target& target) {
  if (compiled.size() == 1 && target.architectures.size() == 1)
    return std::move(compiled.begin()->second);
  if (target.prefers_ptx) throw refusal("CUDA_FORCE_PTX_JIT is set, and the GPUs differ");
  for (const auto& [architecture, cubin] : compiled) others.add_cubin(architecture, cubin);
  return std::move(others).finish();
}

replacement replace_ptx(std::string_view ptx, const graft_target& target) {
  compiled_code compiled;
  for (const unsigned architecture : target.architectures) {
    replacement grafted = compile_and_graft(ptx, "", architecture, target);
    if (!grafted) return std::nullopt;
    compiled[architecture] = std::move(*grafted);
  }
  return package(std::move(compiled), {}, target);
}

// With -rdc, `units` are the fatbins that were linked into this one. If it has no code for a
// device, the driver compiles and links their PTX instead.
replacement replace_fatbin(std::string_view fatbin, std::span<const std::string_view> units,
                           const graft_target& target) {
  const auto entries = known_entries(fatbin);
  std::map<const fatbin_entry*, replacement> shipped;
  compiled_code compiled;
  bool prints = false;
  for (const unsigned architecture : target.architectures) {
    const auto choice = drivers_choice(entries, architecture, target);
    replacement made;
    if (choice.empty()) {
      made = link_and_graft(units, architecture, target);
    } else if (choice.front()->kind == code::ptx) {
      // Code for this architecture alone comes before code that later ones can run too.
      const auto is_general = [&](const fatbin_entry* each) {
        return each->runs_on(architecture + 10);
      };
      const fatbin_entry& entry = **std::ranges::min_element(choice, {}, is_general);
      const std::string_view options = entry.compiler_options();
      made = options.find("--compile-only") != std::string_view::npos
                 ? link_and_graft({&fatbin, 1}, architecture, target)
                 : compile_and_graft(entry.unpack(), options, architecture, target);
    } else {
      for (const fatbin_entry* entry : choice) {
        if (!shipped.contains(entry) && may_print(*entry))
          prints |= (shipped[entry] = replace_cubin(entry->unpack(), target)).has_value();
      }
    }
    if (made) compiled[architecture] = std::move(*made);
  }
  if (!prints && compiled.empty()) return std::nullopt;

  fatbin_builder builder;
  for (const fatbin_entry& entry : entries) {
    if (const replacement& grafted = shipped[&entry]) {
      builder.add(entry, *grafted);
    } else if (std::ranges::any_of(target.architectures,
                                   [&](unsigned each) { return entry.runs_on(each); })) {
      builder.add(entry);
    }
  }
  return package(std::move(compiled), std::move(builder), target);
}

replacement replace_image(std::string_view image, std::span<const std::string_view> units,
                          const graft_target& target) {
  require_module_size(image.size());
  if (image.starts_with(bytes_of(fatbin_magic))) return replace_fatbin(image, units, target);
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

void replace_wrapper(__fatBinC_Wrapper_t wrapper, const graft_target& target,
                     graft_result& result) {
  std::vector<std::string_view> units;
  if (wrapper.version == FATBINC_LINK_VERSION && wrapper.filename_or_fatbins != nullptr) {
    for (auto* unit = static_cast<const void* const*>(wrapper.filename_or_fatbins);
         *unit != nullptr; ++unit)
      units.push_back(whole_image(*unit));
  }
  const replacement grafted = replace_image(whole_image(wrapper.data), units, target);
  if (!grafted) return;
  wrapper.data = reinterpret_cast<decltype(wrapper.data)>(keep(*grafted, result));
  if (grafted->starts_with(bytes_of(fatbin_magic))) keep(bytes_of(wrapper), result);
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
  if (const replacement grafted = replace_image(image, {}, target)) keep(*grafted, result);
}

}  // namespace

std::string obstacle_to_graft(graft_mode mode, unsigned architecture) {
  if (mode == graft_mode::never) return "--graft is never";
  if (mode == graft_mode::always || std::ranges::count(tested_architectures, architecture) != 0)
    return "";
  return fmt::format("grafting is untested on sm_{} (--graft always tries it)", architecture);
}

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
