// The compiler has followed the calls already: a kernel that can reach printf has a hidden argument
// for the buffer that its mode uses.
#include "cli/inspect/amd_code.hpp"

#include <fmt/format.h>

#include "binary/elf_reader.hpp"
#include "cli/inspect/amd_metadata.hpp"

namespace devprint::inspect {
namespace {

constexpr Elf64_Word metadata_note = 32;

constexpr const char* tapped =
#ifdef DEVPRINT_WITH_HIP
    "devprint taps ROCm's formatter: lines are prompt and each call is whole, but a line built "
    "from several calls can interleave, unless it was compiled with devprint's headers.";
#else
    "devprint leaves it alone: this build has no HIP backend.";
#endif
constexpr const char* hostcall_mode =
    "Hostcall mode: it needs PCIe atomics, or its launch fails; -mprintf-kind=buffered avoids "
    "that. Kernels that assert or call malloc look the same, and are listed too.";
constexpr const char* buffered_mode =
    "Buffered mode: it needs no PCIe atomics, but text arrives only when the kernel ends. The "
    "compiler may mark every kernel of a module that prints.";
constexpr const char* both_modes =
    "Buffered mode, with hostcalls as well, as for assert: it needs PCIe atomics, or its launch "
    "fails. Text arrives only when the kernel ends.";

// From a name such as "amdgcn-amd-amdhsa--gfx90a:xnack-".
std::string architecture_in(std::string_view name) {
  const size_t start = name.rfind("-gfx");
  return start != std::string_view::npos ? std::string(name.substr(start + 1)) : "an unnamed GPU";
}

}  // namespace

void read_amd_code(std::string_view id, std::string_view code, findings& found) {
  if (id.starts_with("host-") || code.empty()) return;
  if (!code.starts_with(ELFMAG) || elf_header(code).e_machine != EM_AMDGPU) {
    found.unexamined.insert(
        code.starts_with("BC")
            ? fmt::format("LLVM bitcode for {}; inspect the linked program", architecture_in(id))
            : fmt::format("code for {}, which is no AMD code object", id));
    return;
  }
  const std::string note = elf_note(code, "AMDGPU", metadata_note);
  if (note.empty()) throw refusal("it has no metadata of code object version 3 or later");
  const amd_metadata metadata = parse_amd_metadata(note);
  const std::string_view named = metadata.target.empty() ? id : metadata.target;
  target_findings& its = found.targets[{"AMD code", architecture_in(named)}];

  for (const auto& [name, hostcalls, has_printf_buffer] : metadata.kernels) {
    const bool buffers = metadata.has_formats && has_printf_buffer;
    if (!hostcalls && !buffers) {
      its.silent.insert(name);
      continue;
    }
    const char* const if_buffered = hostcalls ? both_modes : buffered_mode;
    its.printing[{buffers ? if_buffered : hostcall_mode, tapped}].known.insert(name);
  }
}

}  // namespace devprint::inspect
