#include "cli/inspect/containers.hpp"

#include <ar.h>

#include "binary/elf_reader.hpp"
#include "binary/offload_bundle.hpp"
#include "cli/inspect/amd_code.hpp"
#include "cli/inspect/cuda_code.hpp"
#include "cuda/graft/ptx_lexer.hpp"

namespace devprint::inspect {
namespace {

using role = cuda_reader::role;

#ifdef DEVPRINT_WITH_CUDA
constexpr bool with_cuda = true;
#else
constexpr bool with_cuda = false;
#endif

class walker {
 public:
  walker(const request& wanted, findings& found) : found_(found), cuda_(wanted, found) {}

  void read_file(std::string_view file) {
    if (file.empty()) throw refusal("it is empty");
    if (file.starts_with("!<thin>\n"))
      throw refusal("it is a thin archive; inspect the files that it names");
    if (file.starts_with(ARMAG)) {
      for (const named_bytes& member : archive_members(file))
        found_.attempt(member.name, [&] { read_object(member.bytes); });
    } else if (!read_object(file)) {
      throw refusal("it is not an ELF file, an archive, a fatbin, PTX or an offload bundle");
    }
  }

  void finish() {
    if constexpr (with_cuda) cuda_.finish();
  }

 private:
  // False if it is of no known kind.
  bool read_object(std::string_view bytes) {
    if (bytes.starts_with(ELFMAG)) {
      read_elf(bytes);
    } else if (is_bundle(bytes)) {
      read_bundles(bytes);
    } else if (bytes.starts_with(bytes_of(cuda::fatbin_magic))) {
      read_fatbins(bytes, role::modules);
    } else if (cuda::lexer(bytes).next() == ".version") {
      read_cuda_module(bytes.substr(0, bytes.find('\0')));
    } else {
      return false;
    }
    return true;
  }

  void read_elf(std::string_view file) {
    const Elf64_Ehdr header = elf_header(file);
    if (header.e_machine == EM_CUDA) {
      slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
      return read_cuda_module(file);
    }
    if (header.e_machine == EM_AMDGPU) {
      read_amd_code({}, file, found_);
      ++found_.modules;
      return;
    }
    const role of_units = header.e_type == ET_REL ? role::units : role::fallback_units;
    for (const named_bytes& section : elf_sections(file))
      found_.attempt(section.name, [&] { read_section(section, of_units); });
  }

  void read_section(const named_bytes& section, role of_units) {
    const auto& [name, bytes] = section;
    if (name == ".nv_fatbin") read_fatbins(bytes, role::modules);
    if (name == "__nv_relfatbin") read_fatbins(bytes, of_units);
    if (name == ".hip_fatbin") read_bundles(bytes);
    if (name.starts_with(bundle_magic))
      read_amd_code(name.substr(bundle_magic.size()), bytes, found_);
    if (name == ".llvm.offloading")
      found_.unexamined.insert("code that clang is yet to link; inspect the linked program");
  }

  void read_bundles(std::string_view bytes) {
    while (!(bytes = skip_padding(bytes)).empty()) {
      bytes.remove_prefix(read_bundle(bytes, [&](std::string_view id, std::string_view code) {
        found_.attempt(id, [&] { read_amd_code(id, code, found_); });
      }));
      ++found_.modules;
    }
  }

  void read_fatbins([[maybe_unused]] std::string_view bytes, [[maybe_unused]] role use) {
    if constexpr (with_cuda) return cuda_.read_fatbins(bytes, use);
    note_no_cuda();
  }

  void read_cuda_module([[maybe_unused]] std::string_view code) {
    if constexpr (with_cuda) return cuda_.read_module(code);
    note_no_cuda();
  }

  void note_no_cuda() {
    found_.unexamined.insert("CUDA code, which this build, having no CUDA backend, leaves alone");
  }

  findings& found_;
  cuda_reader cuda_;
};

}  // namespace

findings examine(std::string_view file, const request& wanted) {
  findings found;
  walker walk(wanted, found);
  found.attempt("the file", [&] { walk.read_file(file); });
  walk.finish();
  return found;
}

}  // namespace devprint::inspect
