// Finds the CUDA kernels that print, and asks the graft what it would do with them.
#pragma once

#include "cli/inspect/cuda_calls.hpp"
#include "cli/inspect/findings.hpp"
#include "cuda/graft/fatbin.hpp"

namespace devprint::inspect {

class cuda_reader {
 public:
  // What a run of fatbins is for.
  enum class role : uint8_t {
    modules,         // each is loaded as it is
    units,           // compiled with -rdc, and yet to be linked
    fallback_units,  // already linked; the driver links their PTX again if that code does not fit
  };

  cuda_reader(const request& wanted, findings& found) : wanted_(wanted), found_(found) {}

  void read_fatbins(std::string_view bytes, role use);
  // A cubin or PTX by itself.
  void read_module(std::string_view code);
  // Records the fallback units, which make one program.
  void finish();

 private:
  struct program {
    cuda_outline code;
    std::string printf_treatment;  // empty if it has no printf
  };

  void read_entry(const cuda::fatbin_entry& entry, role use);
  void read_code(std::string_view code, const std::string& architecture, role use);
  [[nodiscard]] std::string ask_graft(std::string_view code, bool is_cubin) const;
  void record(const target& where, const program& whole);

  const request& wanted_;
  findings& found_;
  std::map<target, program> fallbacks_;
};

}  // namespace devprint::inspect
