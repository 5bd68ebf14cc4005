#include "cuda/loading.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "binary/bytes.hpp"
#include "core/statistics.hpp"
#include "cuda/ptx_compiler.hpp"
#include "cuda/session.hpp"
#include "sinks/python/bridge.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {
namespace {

using outcome = graft_result::outcome;

// A module is for the current context's device, and a library for any.
std::vector<CUdevice> devices_for(const load_request& request) {
  if (request.library == nullptr) {
    CUdevice device = 0;
    if (current_context() == nullptr || driver().context_device(&device) != CUDA_SUCCESS) return {};
    return {device};
  }
  int count = 0;
  driver().device_count(&count);
  std::vector<CUdevice> devices(static_cast<size_t>(count));
  std::iota(devices.begin(), devices.end(), 0);
  return devices;
}

// A delayed trap happens at another address, which these would show: a debugger, compute-sanitizer
// and a core dump.
bool reports_place_of_trap() {
  static const bool reports = [] {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("TracerPid:") && line != "TracerPid:\t0") return true;
    }
    return is_under_sanitizer() || is_switched_on("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") ||
           is_switched_on("CUDA_DEVICE_WAITS_ON_EXCEPTION");
  }();
  return reports;
}

// Empty if it cannot be read, which the driver will then report.
std::string read_module(const char* path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) return {};
  require_module_size(size);
  std::string bytes(size, '\0');
  return std::ifstream(path, std::ios::binary)
                 .read(bytes.data(), static_cast<std::streamsize>(size))
             ? bytes
             : std::string();
}

graft_result graft(const load_request& request, std::span<const CUdevice> devices,
                   ptx_compiler& compiler) try {
  if (devices.empty() || (request.image == nullptr && request.path == nullptr)) return {};
  const std::string file = request.path != nullptr ? read_module(request.path) : std::string();
  graft_target target{.architectures = {},
                      .mode = current_options().graft,
                      .prefers_ptx = is_switched_on("CUDA_FORCE_PTX_JIT"),
                      .delays_traps = !reports_place_of_trap(),
                      .ptx = {std::bind_front(&ptx_compiler::compile, &compiler),
                              std::bind_front(&ptx_compiler::link, &compiler)}};
  for (const CUdevice device : devices) {
    const unsigned architecture = architecture_of(device);
    if (std::ranges::count(target.architectures, architecture) == 0)
      target.architectures.push_back(architecture);
  }
  return request.path != nullptr ? graft_module(std::string_view(file), target)
                                 : graft_module(request.image, target);
} catch (const refusal& reason) {
  return {outcome::refused, reason.what(), {}};
} catch (const std::bad_alloc&) {
  return {outcome::refused, "there was too little memory to graft it", {}};
}

// A library is read on first use, too late to go back. Counting its kernels reads it now, and finds
// none if that fails.
CUresult load_grafted(const load_request& request, const void* image) {
  const CUresult result = request.load_instead(image);
  if (result != CUDA_SUCCESS || request.library == nullptr || driver().kernel_count == nullptr)
    return result;
  unsigned kernels = 0;
  if (driver().kernel_count(&kernels, *request.library) == CUDA_SUCCESS && kernels != 0)
    return CUDA_SUCCESS;
  driver().unload_library(*request.library);
  return CUDA_ERROR_INVALID_IMAGE;
}

void count_module(const load_request& request, const graft_result& graft) {
  auto& totals = process_local<statistics>();
  if (graft.what == outcome::silent) return totals.count_silent_module();
  Dl_info holder{.dli_fname = request.path, .dli_fbase = {}, .dli_sname = {}, .dli_saddr = {}};
  if (request.path == nullptr && dladdr(request.image, &holder) == 0) holder.dli_fname = "memory";
  graft.what == outcome::grafted ? totals.count_grafted_module(holder.dli_fname)
                                 : totals.count_ungrafted_module(holder.dli_fname, graft.reason);
}

}  // namespace

CUresult load(const load_request& request) {
  if ((request.module == nullptr && request.library == nullptr) ||
      (!request.jit_options.empty() && request.jit_values == nullptr)) {
    return request.load_original();
  }
  printing_module loaded;
  guarded([&] {
    const std::vector<CUdevice> devices = devices_for(request);
    ptx_compiler compiler(request.jit_options, request.jit_values, devices);
    loaded.graft = graft(request, devices, compiler);
    if (!loaded.is_grafted()) return;
    const std::vector<void*> values(request.jit_values,
                                    request.jit_values + request.jit_options.size());
    const CUresult result = load_grafted(request, loaded.graft.image());
    if (result == CUDA_SUCCESS) return compiler.report(values);
    std::ranges::copy(values,
                      request.jit_values);  // the driver has overwritten the sizes of its logs
    loaded.graft = {outcome::refused,
                    fmt::format("the driver refused it once grafted ({})", name_of(result)),
                    {}};
  });
  if (!loaded.is_grafted()) {
    const CUresult result = request.load_original();
    if (result != CUDA_SUCCESS) return result;
  }
  guarded([&] {
    count_module(request, loaded.graft);
    current_session().output().deliver_arrived();  // loading waits for the context's kernels
  });
  if (loaded.graft.what == outcome::silent) return CUDA_SUCCESS;

  if (request.library != nullptr) {
    loaded.library = *request.library;
  } else {
    loaded.module = *request.module;
    loaded.owner = current_owner();
  }
  guarded([&] { current_session().add_module(std::move(loaded)); });
  // Some runtimes load on Python's thread and launch on their own.
  python::follow_streams();
  return CUDA_SUCCESS;
}

}  // namespace devprint::cuda
