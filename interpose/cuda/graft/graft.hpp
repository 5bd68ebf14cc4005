// Decides what to do with a module that is about to be loaded, and does it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cuda/graft/fatbin.hpp"
#include "options/options.hpp"

namespace devprint::cuda {

// Makes the machine code that the driver would make of PTX. A call that the compiler cannot see
// into costs a kernel least, so the graft comes after it. Both throw refusal.
struct ptx_tools {
  // `options` are ptxas's, and name the target.
  std::function<std::string(std::string_view ptx, const std::string& options)> compile;
  std::function<std::string(std::span<const std::string_view> fatbins, unsigned architecture)> link;
};

struct graft_target {
  std::vector<unsigned> architectures;  // of the devices that may run the module, each once
  graft_mode mode = graft_mode::automatic;
  bool prefers_ptx = false;  // as the driver does under CUDA_FORCE_PTX_JIT
  bool delays_traps = true;  // see devprint_trap_v1 in writer.cu
  ptx_tools ptx;
};

struct graft_result {
  enum class outcome : uint8_t {
    silent,   // it cannot print
    grafted,  // load image() in its place
    refused,  // it may print, and is to load as it was
  };

  outcome what = outcome::silent;
  std::string reason;  // for a refusal; it completes "... because"

  // The image is the last of these, and may point into the others.
  std::vector<std::unique_ptr<const std::string>> parts;

  [[nodiscard]] const void* image() const { return parts.back()->c_str(); }
};

// Why `mode` leaves code for an architecture as it is, or else empty.
std::string obstacle_to_graft(graft_mode mode, unsigned architecture);

// False if a quick look shows that the entry cannot print. Throws refusal.
bool may_print(const fatbin_entry& entry);

// `image` is what cuModuleLoadData takes: a cubin, PTX, a fatbin, or nvcc's wrapper around one.
graft_result graft_module(const void* image, const graft_target& target);

// The same for bytes of a known size, which cannot be a wrapper.
graft_result graft_module(std::string_view image, const graft_target& target);

}  // namespace devprint::cuda
