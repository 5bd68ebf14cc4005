#include "cuda/loading.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "cuda/graft/bytes.hpp"
#include "cuda/session.hpp"
#include "output/notice.hpp"
#include "output/python/bridge.hpp"
#include "output/statistics.hpp"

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

// Asks the driver how many registers the kernels get as shipped. That costs a second compilation,
// which the driver caches, so it starts only when a count is wanted. It needs no context.
class stock_compilation {
 public:
  stock_compilation(const load_request& request, const void* image,
                    std::span<const CUdevice> devices)
      : request_(request), image_(image), devices_(devices) {}
  stock_compilation(const stock_compilation&) = delete;
  stock_compilation& operator=(const stock_compilation&) = delete;
  ~stock_compilation() {
    if (library_ != nullptr) driver().unload_library(library_);
  }

  int registers(const std::string& name) {
    if (driver().load_library == nullptr)
      throw refusal("grafting PTX needs a driver for CUDA 12 or later");
    if (library_ == nullptr) load();
    CUkernel kernel = nullptr;
    require(driver().library_kernel(&kernel, library_, name.c_str()));
    int fewest = INT_MAX;
    for (const CUdevice device : devices_) {
      int count = 0;
      require(driver().kernel_attribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, device));
      fewest = std::min(fewest, count);
    }
    return fewest;
  }

 private:
  static void require(CUresult result) {
    if (result != CUDA_SUCCESS)
      throw refusal(fmt::format("its PTX does not compile ({})", name_of(result)));
  }

  void load() {
    // The driver writes results into the values, so it gets a copy.
    values_.assign(request_.jit_values, request_.jit_values + request_.jit_options.size());
    require(driver().load_library(&library_, image_, request_.jit_options.data(), values_.data(),
                                  static_cast<unsigned>(values_.size()), nullptr, nullptr, 0));
  }

  const load_request& request_;
  const void* image_;
  std::span<const CUdevice> devices_;
  std::vector<void*> values_;
  CUlibrary library_ = nullptr;
};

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

graft_result graft(const load_request& request) try {
  const std::vector<CUdevice> devices = devices_for(request);
  if (devices.empty() || (request.image == nullptr && request.path == nullptr)) return {};
  const std::string file = request.path != nullptr ? read_module(request.path) : std::string();
  stock_compilation stock(request, request.path != nullptr ? file.c_str() : request.image, devices);

  const char* force_ptx = std::getenv("CUDA_FORCE_PTX_JIT");  // NOLINT(concurrency-mt-unsafe)
  graft_target target{
      .architectures = {},
      .mode = current_options().graft,
      .prefers_ptx = force_ptx != nullptr && std::string_view(force_ptx) == "1",
      .stock_registers = [&](const std::string& kernel) { return stock.registers(kernel); }};
  std::ranges::transform(devices, std::back_inserter(target.architectures), architecture_of);
  return request.path != nullptr ? graft_module(std::string_view(file), target)
                                 : graft_module(request.image, target);
} catch (const refusal& reason) {
  return {outcome::refused, reason.what(), {}};
} catch (const std::bad_alloc&) {
  return {outcome::refused, "there was too little memory to graft it", {}};
}

// A library is compiled on first use, too late to go back. Counting its kernels compiles it now,
// and finds none if that fails.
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
    loaded.graft = graft(request);
    if (!loaded.is_grafted()) return;
    const std::vector<void*> values(request.jit_values,
                                    request.jit_values + request.jit_options.size());
    const CUresult result = load_grafted(request, loaded.graft.image());
    if (result == CUDA_SUCCESS) return;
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
  guarded([&] { count_module(request, loaded.graft); });
  if (loaded.graft.what == outcome::silent) return CUDA_SUCCESS;

  if (request.library != nullptr) {
    loaded.library = *request.library;
  } else {
    loaded.module = *request.module;
    loaded.owner = current_context();
  }
  guarded([&] { current_session().add_module(std::move(loaded)); });
  // Some runtimes load on Python's thread and launch on their own.
  python::follow_streams();
  return CUDA_SUCCESS;
}

}  // namespace devprint::cuda
