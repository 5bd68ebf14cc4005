// The compiler has followed the calls already: a kernel that can reach printf has a hidden argument
// for the buffer that its mode uses.
#include "cli/inspect/amd_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "binary/elf_reader.hpp"
#include "cli/inspect/msgpack.hpp"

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

bool has_argument(const msgpack_value& kernel, std::string_view kind) {
  return std::ranges::any_of(kernel[".args"].items, [&](const msgpack_value& argument) {
    return argument[".value_kind"].text == kind;
  });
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
  const msgpack_value metadata = parse_msgpack(note);
  const std::string_view named = metadata["amdhsa.target"].text;
  target_findings& its = found.targets[{"AMD code", architecture_in(named.empty() ? id : named)}];
  const bool has_formats = !metadata["amdhsa.printf"].items.empty();

  for (const msgpack_value& kernel : metadata["amdhsa.kernels"].items) {
    const std::string name(kernel[".name"].text);
    const bool hostcalls = has_argument(kernel, "hidden_hostcall_buffer");
    const bool buffers = has_formats && has_argument(kernel, "hidden_printf_buffer");
    if (!hostcalls && !buffers) {
      its.silent.insert(name);
      continue;
    }
    const char* const if_buffered = hostcalls ? both_modes : buffered_mode;
    its.printing[{buffers ? if_buffered : hostcall_mode, tapped}].try_emplace(name);
  }
}

}  // namespace devprint::inspect
