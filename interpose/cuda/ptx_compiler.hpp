// Has the driver's own compiler make the machine code that the driver would make of PTX.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "cuda/driver.hpp"

namespace devprint::cuda {

// For one module, with the options that the program loads it with. Results are cached on disk, as
// the driver's are. Members throw refusal.
class ptx_compiler {
 public:
  ptx_compiler(std::span<CUjit_option> names, void** values, std::span<const CUdevice> devices)
      : names_(names), values_(values, names.size()), devices_(devices) {}

  // As ptx_tools'.
  [[nodiscard]] std::string compile(std::string_view ptx, const std::string& options);
  [[nodiscard]] std::string link(std::span<const std::string_view> fatbins,
                                 unsigned architecture) const;

  // Once the driver has loaded the result: gives the program the log and the time that it asked
  // for. `given` are the options' values from before that.
  void report(std::span<void* const> given) const;

 private:
  [[nodiscard]] std::string as_ptxas_options() const;

  std::span<CUjit_option> names_;
  std::span<void*> values_;
  std::span<const CUdevice> devices_;
  std::string log_;
  std::chrono::duration<float, std::milli> time_{};
};

}  // namespace devprint::cuda
