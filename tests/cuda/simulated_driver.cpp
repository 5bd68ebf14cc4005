// A stand-in for libcuda.so.1, so that the hooks can be tested where there is no GPU.
//
// It knows three kernels: `pieces` of module.cu, `hangs_in_a_line` of hang.cu, and the doctor's
// self-test. If the loaded image was grafted, the kernel runs the real ring writer on CPU threads;
// if not, it prints through stdio as the driver does.
//
//   SIMULATED_ARCHITECTURE  the GPU's, such as 86; 90 by default
//   SIMULATED_VERSION       the driver's, such as 12040
//   SIMULATED_INIT_ERROR    what cuInit returns
//   SIMULATED_REFUSAL       grafted images do not load
//   SIMULATED_FULL_MEMORY   no device memory can be allocated
//   SIMULATED_FAULT         how the self-test goes wrong: crash, hang, loss, noise or miscount; or
//                           graft, to crash only in grafted machine code
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <dlfcn.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <future>
#include <map>
#include <utility>

#include "cli/doctor/self_test.hpp"
#include "cuda/graft/elf_file.hpp"
#include "cuda/graft/fatbin.hpp"
#include "cuda/graft/writer.hpp"
#include "support/cpu_warp.hpp"

using devprint::wire::device_state;

struct CUctx_st {
  std::shared_future<void> last_kernel;
  uint64_t launches = 0;
  std::deque<std::vector<std::byte>> allocations;
  std::map<CUmodule, device_state*> globals;

  CUresult wait() const {  // NOLINT(modernize-use-nodiscard): it cannot fail

    if (last_kernel.valid()) last_kernel.wait();
    return CUDA_SUCCESS;
  }
};

// Stands for a library and a kernel as well.
struct CUmod_st {
  bool grafted = false;
  bool prints = false;
  bool is_self_test = false;
  bool is_cubin = false;
  bool hangs = false;
  bool has_headers = false;  // its kernel writes to the ring with no graft
};

namespace {

struct machine {
  std::deque<CUctx_st> contexts{1};  // the first is the primary one
  std::deque<CUmod_st> modules;
  int primary_users = 0;
};

machine& gpu() {
  static auto* const state = new machine;
  return *state;
}

thread_local CUcontext current = nullptr;
thread_local CUcontext pushed_over = nullptr;

template <class T, class Value>
CUresult give(T* to, Value value) {
  *to = static_cast<T>(value);
  return CUDA_SUCCESS;
}

std::string setting(const char* variable, const char* otherwise = "") {
  const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : otherwise;
}

bool is_set(const char* variable) { return !setting(variable).empty(); }

unsigned architecture() {
  return static_cast<unsigned>(std::stoi(setting("SIMULATED_ARCHITECTURE", "90")));
}

// Empty if a fatbin has no machine code for the GPU.
std::string code_of(const void* image) {
  using namespace devprint::cuda;
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) == 0) return {bytes, elf_size(image)};
  if (std::strncmp(bytes, reinterpret_cast<const char*>(&fatbin_magic), sizeof fatbin_magic) != 0)
    return bytes;
  const auto entries = parse_fatbin({bytes, fatbin_size(image)});
  const auto cubins = best_entries(entries, fatbin_entry::code::cubin, architecture());
  return cubins.empty() ? "" : cubins.front()->unpack();
}

CUresult load(CUmodule* module, const void* image) {
  const std::string code = code_of(image);
  if (code.empty()) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  const auto has = [&](const char* name) { return code.find(name) != std::string::npos; };
  const CUmod_st loaded{has(devprint::cuda::writer_global),
                        has("vprintf"),
                        has(devprint::doctor::kernel_name),
                        code.starts_with(ELFMAG),
                        has("hangs_in_a_line"),
                        has(devprint::cuda::headers_global)};
  if (!(has("pieces") || loaded.is_self_test || loaded.hangs) ||
      (loaded.grafted && is_set("SIMULATED_REFUSAL")))
    return CUDA_ERROR_INVALID_PTX;
  return give(module, &gpu().modules.emplace_back(loaded));
}

CUresult load_file(CUmodule* module, const char* /*path*/) {
  return give(module, &gpu().modules.emplace_back(CUmod_st{false, true}));
}

CUresult find_global(CUdeviceptr* address, CUmodule module, std::string_view name) {
  const bool has_it = module->has_headers
                          ? name == devprint::cuda::headers_global
                          : module->grafted && name == devprint::cuda::writer_global;
  return has_it ? give(address, std::bit_cast<CUdeviceptr>(&current->globals[module]))
                : CUDA_ERROR_NOT_FOUND;
}

[[gnu::format(printf, 1, 2)]] void print_as_driver(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stdout, format, arguments);
  va_end(arguments);
}

void run_pieces(CUmod_st module, device_state* state, const devprint::test::warp_place& place,
                unsigned threads) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds(20));  // long enough to be missed by an exit
  if (state != nullptr) {
    devprint::test::cpu_warp::run(UINT32_MAX >> (32 - threads), place, [&](unsigned lane) {
      devprint::test::device_printf(*state, "T%d:", lane);
      devprint::test::device_printf(*state, " ok\n");
    });
  } else if (module.prints) {
    for (unsigned thread = 0; thread < threads; ++thread) print_as_driver("T%u:", thread);
    for (unsigned thread = 0; thread < threads; ++thread) print_as_driver(" ok\n");
    fflush(stdout);
  }
}

// One lane prints for all the threads.
void run_flood(CUmod_st module, device_state* state, const devprint::test::warp_place& place,
               unsigned lines) {
  if (module.grafted) {
    devprint::test::cpu_warp::run(1, place, [&](unsigned) {
      for (unsigned id = 0; id < lines; ++id)
        devprint::test::device_printf(*state, "line %d\n", id);
    });
  } else {
    for (unsigned id = 0; id < lines; ++id) print_as_driver("line %u\n", id);
    fflush(stdout);
  }
}

void run_hang(CUmod_st module, device_state* state, devprint::test::warp_place place) {
  for (const char* text : {"warp 0 waits... ", "warp 1 is stuck\n", "warp 2 waits... "}) {
    if (module.grafted) {
      devprint::test::cpu_warp::run(1, place,
                                    [&](unsigned) { devprint::test::device_printf(*state, text); });
    } else {
      print_as_driver("%s", text);
    }
    place.first_thread += 32;
  }
  if (!module.grafted) fflush(stdout);
  std::this_thread::sleep_for(std::chrono::seconds(20));
}

CUresult destroy(CUcontext context) {
  context->wait();
  *context = {};
  return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned threads, void** arguments) {
  auto* const module = reinterpret_cast<CUmodule>(function);
  const devprint::test::warp_place place{.launch = ++current->launches,
                                         .shape = devprint::wire::launch_shape(blocks, threads)};
  const bool floods = module->is_self_test && *static_cast<int*>(arguments[0]) != 0;
  if (module->is_self_test) {
    const std::string fault = setting("SIMULATED_FAULT");
    if (fault == "crash" || (fault == "graft" && module->grafted && module->is_cubin))
      std::raise(SIGSEGV);
    if (fault == "hang") pause();
    if (fault == "noise") dprintf(STDOUT_FILENO, "?\n");
    int* const results = *static_cast<int**>(arguments[1]);
    for (unsigned id = 0; id < blocks * threads && fault != "miscount"; ++id)
      results[id] = static_cast<int>(3 * id) + (floods ? 1 : 0);
    if (fault == "loss" && floods) --blocks;
  }
  current->last_kernel = std::async(
      std::launch::async, [=, state = current->globals[module], before = current->last_kernel] {
        if (before.valid()) before.wait();
        if (floods) return run_flood(*module, state, place, blocks * threads);
        if (module->hangs) return run_hang(*module, state, place);
        run_pieces(*module, state, place, threads);
      });
  return is_set("CUDA_LAUNCH_BLOCKING") ? current->wait() : CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

CUresult cuInit(unsigned) {
  return static_cast<CUresult>(std::stoi(setting("SIMULATED_INIT_ERROR", "0")));
}
CUresult cuDriverGetVersion(int* version) {
  return give(version, std::stoi(setting("SIMULATED_VERSION", DEVPRINT_TEXT_OF(CUDA_VERSION))));
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, static_cast<size_t>(size), "Simulated GPU");
  return CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char** name) { return give(name, "CUDA_ERROR_SIMULATED"); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? architecture() / 10
                                                                           : architecture() % 10);
}

CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t flags,
                          CUdriverProcAddressQueryResult*) {
  // The driver gives out its own addresses, whatever is preloaded.
  const auto real_dlsym = reinterpret_cast<decltype(&dlsym)>(
      dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.2.5"));
  const std::string symbol =
      name + std::string(flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? "_ptsz" : "");
  return give(function, real_dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol.c_str()));
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice) {
  return give(context, current = &gpu().contexts.emplace_back());
}
CUresult cuCtxDestroy(CUcontext context) { return destroy(context); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  ++gpu().primary_users;
  return give(context, &gpu().contexts.front());
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  return --gpu().primary_users == 0 ? destroy(&gpu().contexts.front()) : CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) {
  return give(active, gpu().primary_users);
}
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, context); }
CUresult cuCtxPushCurrent(CUcontext context) {
  return give(&pushed_over, std::exchange(current, context));
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  return give(context, std::exchange(current, pushed_over));
}
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, 0); }
CUresult cuCtxGetLimit(size_t* value, CUlimit) { return give(value, 8 << 20); }
CUresult cuCtxSetLimit(CUlimit, size_t value) {
  if (is_set("SIMULATED_REFUSAL")) dprintf(2, "FIFO of %zu MiB\n", value >> 20);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) { return load_file(module, path); }
CUresult cuModuleLoadData(CUmodule* module, const void* image) { return load(module, image); }
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return load(module, image);
}
CUresult cuModuleUnload(CUmodule) { return current->wait(); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char*) {
  return give(function, reinterpret_cast<CUfunction>(module));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t*, CUmodule module, const char* name) {
  return find_global(address, module, name);
}
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return load(reinterpret_cast<CUmodule*>(library), image);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**,
                               unsigned, CUlibraryOption*, void**, unsigned) {
  return load_file(reinterpret_cast<CUmodule*>(library), path);
}
CUresult cuLibraryUnload(CUlibrary) { return CUDA_SUCCESS; }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char*) {
  return give(kernel, reinterpret_cast<CUkernel>(library));
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t*, CUlibrary library, const char* name) {
  return find_global(address, reinterpret_cast<CUmodule>(library), name);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  if (is_set("SIMULATED_FULL_MEMORY")) return CUDA_ERROR_OUT_OF_MEMORY;
  return give(address, std::bit_cast<CUdeviceptr>(current->allocations.emplace_back(size).data()));
}
CUresult cuStreamQuery(CUstream) { return CUDA_SUCCESS; }
CUresult cuMemHostRegister(void*, size_t, unsigned) { return CUDA_SUCCESS; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return give(address, std::bit_cast<CUdeviceptr>(host));
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  std::memcpy(to, std::bit_cast<void*>(from), size);
  return CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream) {
  std::memcpy(std::bit_cast<void*>(to), from, size);
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return give(stream, reinterpret_cast<CUstream>(current));
}
CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return give(context, current); }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) {
  return give(status, CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamSynchronize(CUstream) { return current->wait(); }
CUresult cuStreamSynchronize_ptsz(CUstream) { return current->wait(); }
CUresult cuCtxSynchronize() { return current->wait(); }
CUresult cuEventCreate(CUevent* event, unsigned) {
  return give(event, reinterpret_cast<CUevent>(current));
}
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuCtxRecordEvent(CUcontext, CUevent) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent) {
  return current->last_kernel.wait_for(std::chrono::seconds(0)) == std::future_status::ready
             ? CUDA_SUCCESS
             : CUDA_ERROR_NOT_READY;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned, CUstream, void** arguments, void**) {
  return launch(function, blocks, threads, arguments);
}
CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned blocks, unsigned, unsigned,
                             unsigned threads, unsigned, unsigned, unsigned, CUstream,
                             void** arguments, void**) {
  return launch(function, blocks, threads, arguments);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
