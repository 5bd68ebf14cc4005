#include "cli/inspect/cuda_code.hpp"

#include <fmt/format.h>

#include "cuda/graft/cubin.hpp"
#include "cuda/graft/graft.hpp"
#include "cuda/graft/ptx.hpp"

namespace devprint::inspect {
namespace {

using code_kind = cuda::fatbin_entry::code;

target target_of(bool is_cubin, std::string architecture) {
  return {is_cubin ? "CUDA machine code" : "PTX", std::move(architecture)};
}

std::string name_of(unsigned architecture) { return fmt::format("sm_{}", architecture); }

// With the letter of code that is for one architecture, or one family, alone.
std::string name_of(const cuda::fatbin_entry& entry) {
  const unsigned own = entry.architecture;
  const bool family_only = entry.kind == code_kind::ptx && !entry.runs_on(own + 10);
  if (!entry.runs_on(own / 10 * 10 + 9)) return name_of(own) + "a";
  return name_of(own) + (family_only ? "f" : "");
}

// Whether it was compiled with -rdc, without unpacking all of it.
bool is_unit(const cuda::fatbin_entry& entry) {
  return entry.kind == code_kind::cubin
             ? read_at<Elf64_Ehdr>(entry.unpack_start(sizeof(Elf64_Ehdr)), 0).e_type != ET_EXEC
             : entry.compiler_options().find("--compile-only") != std::string_view::npos;
}

}  // namespace

void cuda_reader::read_fatbins(std::string_view bytes, role use) {
  constexpr size_t header_size = 16;
  while (!(bytes = skip_padding(bytes)).empty()) {
    const auto entries = cuda::parse_fatbin(bytes);
    bytes.remove_prefix(cuda::fatbin_size(slice(bytes, 0, header_size).data()));
    if (!entries.empty()) ++found_.modules;
    for (const cuda::fatbin_entry& entry : entries)
      found_.attempt("code for " + name_of(entry), [&] { read_entry(entry, use); });
  }
}

void cuda_reader::read_entry(const cuda::fatbin_entry& entry, role use) {
  const bool is_cubin = entry.kind == code_kind::cubin;
  if (use == role::fallback_units && entry.kind != code_kind::ptx) return;
  if (!is_cubin && entry.kind != code_kind::ptx) {
    found_.unexamined.insert(
        "CUDA code that is neither machine code nor PTX, as for link-time optimisation");
    return;
  }
  found_.targets.try_emplace(target_of(is_cubin, name_of(entry)));
  if (use == role::modules && is_unit(entry)) use = role::units;
  const bool needs_outline = use != role::modules || wanted_.lists_silent;
  if (!needs_outline && !cuda::may_print(entry)) return;
  const std::string code = entry.unpack();
  if (needs_outline || is_cubin || cuda::ptx_prints(code)) read_code(code, name_of(entry), use);
}

void cuda_reader::read_module(std::string_view code) {
  read_code(code, {}, role::modules);
  ++found_.modules;
}

void cuda_reader::read_code(std::string_view code, const std::string& architecture, role use) {
  const bool is_cubin = code.starts_with(ELFMAG);
  program part;
  if (is_cubin) {
    const cuda::elf_file cubin(code);
    part.code = outline_cubin(cubin);
    part.code.architecture = name_of(cuda::cubin_architecture(cubin));
  } else {
    part.code = outline_ptx(code);
  }
  if (use == role::units) part.code.needs_linking = true;
  part.printf_treatment = is_cubin && part.code.needs_linking ? "" : ask_graft(code, is_cubin);
  const target where =
      target_of(is_cubin, architecture.empty() ? part.code.architecture : architecture);
  if (use != role::fallback_units) return record(where, part);

  program& whole = fallbacks_[where];
  whole.code.printing.merge(part.code.printing);
  whole.code.calling.merge(part.code.calling);
  whole.code.silent.merge(part.code.silent);
  whole.code.uses_headers = whole.code.uses_headers || part.code.uses_headers;
  if (whole.printf_treatment.empty()) whole.printf_treatment = part.printf_treatment;
}

std::string cuda_reader::ask_graft(std::string_view code, bool is_cubin) const {
  const auto kept = [](const std::string& reason) {
    return "printf stays the driver's, which can interleave and drop lines, because " + reason +
           ".";
  };
  if (!is_cubin) {
    if (!cuda::ptx_prints(code)) return {};
    if (wanted_.graft == graft_mode::never) return kept(cuda::obstacle_to_graft(wanted_.graft, 0));
    return fmt::format(
        "printf is grafted, on a GPU that the file has no machine code for: prompt, whole and "
        "lossless.{}",
        wanted_.graft == graft_mode::always ? "" : " GPUs other than sm_90 need --graft always.");
  }
  cuda::graft_target any_device;
  any_device.mode = wanted_.graft;
  const cuda::graft_result result = cuda::graft_module(code, any_device);
  if (result.what == cuda::graft_result::outcome::silent) return {};
  return result.what == cuda::graft_result::outcome::refused
             ? kept(result.reason)
             : "printf is grafted: prompt, whole and lossless.";
}

void cuda_reader::record(const target& where, const program& whole) {
  target_findings& found = found_.targets[where];
  const cuda_outline& code = whole.code;
  found.silent.insert(code.silent.begin(), code.silent.end());
  const bool may_print = !whole.printf_treatment.empty() || !code.printing.empty() ||
                         (code.needs_linking && !code.calling.empty());
  if (!may_print) return found.silent.insert(code.calling.begin(), code.calling.end());

  treatment sentences = {
      whole.printf_treatment.empty()
          ? "It is not linked yet: inspect the program to see what prints, and if it is grafted."
          : whole.printf_treatment};
  if (code.uses_headers) {
    sentences.insert(
        sentences.begin(),
        "It uses devprint's device headers, whose calls are prompt, whole and "
        "lossless on every architecture, with no graft. What follows is for plain printf calls.");
  }
  printing_kernels& kernels = found.printing[sentences];
  kernels.known.insert(code.printing.begin(), code.printing.end());
  kernels.possible.insert(code.calling.begin(), code.calling.end());
}

void cuda_reader::finish() {
  for (const auto& [where, whole] : fallbacks_) record(where, whole);
}

}  // namespace devprint::inspect
