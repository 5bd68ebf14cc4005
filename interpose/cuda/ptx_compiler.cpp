#include "cuda/ptx_compiler.hpp"

#include <fmt/format.h>
#include <link.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <memory>
#include <sstream>
#include <vector>

#include "binary/bytes.hpp"
#include "support/file_cache.hpp"
#include "support/process_local.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::cuda {
namespace {

// The driver hands out the machine code only of what it compiles for linking, which is slower. But
// its compiler is a library with the interface of nvPTXCompiler.h.
class compiler_library {
 public:
  static const compiler_library& get() {
    static const auto* const loaded = new compiler_library;
    if (is_switched_on("CUDA_DISABLE_PTX_JIT") || is_switched_on("CUDA_DISABLE_JIT"))
      throw refusal("compiling PTX is disabled");
    return *loaded;
  }

  // Its real file, whose name has the driver's version.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  // Its messages, a zero, and the cubin.
  [[nodiscard]] std::string compile(std::string_view ptx, const std::string& options) const {
    std::istringstream text(options);
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    std::vector<const char*> arguments;
    std::ranges::transform(words, std::back_inserter(arguments), &std::string::c_str);

    const std::string terminated(ptx);
    void* job = nullptr;
    call("nvPTXCompilerCreate", &job, terminated.size(), terminated.c_str());
    const auto destroy = [this](void* ended) { find<void**>("nvPTXCompilerDestroy")(&ended); };
    const std::unique_ptr<void, decltype(destroy)> owner(job, destroy);
    call("nvPTXCompilerCompile", job, static_cast<int>(arguments.size()), arguments.data());
    const auto fetch = [&](const std::string& part) {
      size_t size = 0;
      call((part + "Size").c_str(), job, &size);
      std::string bytes(size, '\0');
      call(part.c_str(), job, bytes.data());  // a log's terminator goes where the string has one
      return bytes;
    };
    const std::string log = fetch("nvPTXCompilerGetInfoLog");
    return log.substr(0, log.find('\0')) + '\0' + fetch("nvPTXCompilerGetCompiledProgram");
  }

 private:
  compiler_library() : handle_(dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_LAZY)) {
    link_map* object = nullptr;
    if (handle_ == nullptr || real_dlsym()(handle_, "nvPTXCompilerCreate") == nullptr ||
        dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&object)) != 0) {
      clear_dlerror();
      throw refusal("grafting PTX needs a newer driver, with its libnvidia-ptxjitcompiler");
    }
    std::error_code ignored;
    identity_ = std::filesystem::canonical(object->l_name, ignored);
  }

  template <class... Args>
  auto find(const char* name) const -> int (*)(Args...) {
    return reinterpret_cast<int (*)(Args...)>(real_dlsym()(handle_, name));
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    if (const int status = find<Args...>(name)(args...); status != 0)
      throw refusal(fmt::format("its PTX does not compile ({} returned {})", name, status));
  }

  void* handle_;
  std::string identity_;
};

struct cubin_cache : file_cache {
  cubin_cache() : file_cache(place(), "*.cubin") {}

  // Those who move the driver's cache often have no home to write to.
  static std::filesystem::path place() {
    const char* const drivers = secure_getenv("CUDA_CACHE_PATH");
    return drivers != nullptr && *drivers != '\0' ? std::filesystem::path(drivers) / "devprint"
                                                  : cache_folder("cuda");
  }
};

// The result of make(), which depends on nothing but the compiler, `options` and `inputs`.
template <class Make>
std::string cached(const std::string& options, std::span<const std::string_view> inputs,
                   Make make) {
  constexpr const char* layout = "1";  // of a stored file
  std::string key = layout + compiler_library::get().identity() + '\0' + options;
  if (is_switched_on("CUDA_CACHE_DISABLE")) return make();
  for (const std::string_view input : inputs)
    key += bytes_of(XXH3_128bits(input.data(), input.size()));
  const XXH128_hash_t digest = XXH3_128bits(key.data(), key.size());
  const std::string name = fmt::format("{:016x}{:016x}.cubin", digest.high64, digest.low64);

  // A file that a crash has cut short must not be taken for the module.
  const auto checksum = [](std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
  };
  file_cache& files = process_local<cubin_cache>();
  if (const auto found = files.find(name); found && found->size() > sizeof(XXH64_hash_t)) {
    std::string cubin = found->substr(sizeof(XXH64_hash_t));
    if (read_at<XXH64_hash_t>(*found, 0) == checksum(cubin)) return cubin;
  }
  std::string cubin = make();
  files.store(name, std::string(bytes_of(checksum(cubin))) + cubin);
  return cubin;
}

void require(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw refusal(fmt::format("its PTX does not link ({})", name_of(result)));
}

// Linking needs a context, and the CUDA runtime loads its modules before it has one.
class primary_context_scope {
 public:
  explicit primary_context_scope(CUdevice device) : device_(device) {
    CUcontext context = nullptr;
    require(driver().primary_retain(&context, device));
    driver().push_context(context);
  }
  primary_context_scope(const primary_context_scope&) = delete;
  primary_context_scope& operator=(const primary_context_scope&) = delete;
  ~primary_context_scope() {
    CUcontext left = nullptr;
    driver().pop_context(&left);
    driver().primary_release(device_);
  }

 private:
  CUdevice device_;
};

}  // namespace

std::string ptx_compiler::as_ptxas_options() const {
  std::string options;
  for (size_t index = 0; index < names_.size(); ++index) {
    const auto value = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values_[index]));
    switch (names_[index]) {
      case CU_JIT_WALL_TIME:
      case CU_JIT_INFO_LOG_BUFFER:
      case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
      case CU_JIT_ERROR_LOG_BUFFER:
      case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
      case CU_JIT_TARGET_FROM_CUCONTEXT:
      case CU_JIT_FALLBACK_STRATEGY: break;
      case CU_JIT_LOG_VERBOSE: options += value != 0 ? " --verbose" : ""; break;
      case CU_JIT_MAX_REGISTERS:
        options += value != 0 ? fmt::format(" --maxrregcount={}", value) : "";
        break;
      case CU_JIT_OPTIMIZATION_LEVEL:
        options += value < 4 ? fmt::format(" --opt-level={}", value) : "";
        break;
      case CU_JIT_GENERATE_DEBUG_INFO: options += value != 0 ? " --device-debug" : ""; break;
      case CU_JIT_GENERATE_LINE_INFO: options += value != 0 ? " --generate-line-info" : ""; break;
      case CU_JIT_TARGET:
        if (std::ranges::all_of(devices_,
                                [&](CUdevice each) { return architecture_of(each) == value; }))
          break;
        [[fallthrough]];
      default:
        throw refusal(
            fmt::format("its PTX is loaded with CUjit_option {}, which devprint does not know",
                        static_cast<int>(names_[index])));
    }
  }
  return options;
}

std::string ptx_compiler::compile(std::string_view ptx, const std::string& options) {
  const auto began = std::chrono::steady_clock::now();
  const std::string all = options + as_ptxas_options();
  const std::string made =
      cached(all, {&ptx, 1}, [&] { return compiler_library::get().compile(ptx, all); });
  const size_t log_size = made.find('\0');
  log_ = made.substr(0, log_size);
  time_ += std::chrono::steady_clock::now() - began;
  return made.substr(log_size + 1);
}

void ptx_compiler::report(std::span<void* const> given) const {
  const auto place_of = [&](CUjit_option name) {
    return static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
  };
  if (const size_t time = place_of(CU_JIT_WALL_TIME); time != names_.size() && time_.count() != 0) {
    const float milliseconds = time_.count();
    std::memcpy(static_cast<void*>(&values_[time]), &milliseconds, sizeof milliseconds);
  }
  const size_t buffer = place_of(CU_JIT_INFO_LOG_BUFFER);
  const size_t size = place_of(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
  if (log_.empty() || std::max(buffer, size) == names_.size() || given[buffer] == nullptr) return;
  const auto room = static_cast<unsigned>(reinterpret_cast<uintptr_t>(given[size]));
  if (room == 0) return;
  auto* const text = static_cast<char*>(given[buffer]);
  const size_t written = log_.copy(text, room - 1);
  text[written] = '\0';
  values_[size] = std::bit_cast<void*>(written);
}

std::string ptx_compiler::link(std::span<const std::string_view> fatbins,
                               unsigned architecture) const {
  return cached(fmt::format("link sm_{}{}", architecture, as_ptxas_options()), fatbins, [&] {
    std::optional<primary_context_scope> borrowed;
    CUdevice current = 0;
    if (current_context() == nullptr || driver().context_device(&current) != CUDA_SUCCESS ||
        architecture_of(current) != architecture) {
      borrowed.emplace(*std::ranges::find(devices_, architecture, architecture_of));
    }
    // The driver writes results into the values, so it gets a copy.
    std::vector<void*> values(values_.begin(), values_.end());
    CUlinkState state = nullptr;
    require(driver().create_link(static_cast<unsigned>(values.size()), names_.data(), values.data(),
                                 &state));
    const std::unique_ptr<CUlinkState_st, decltype(&cuLinkDestroy)> owner(state,
                                                                          driver().destroy_link);
    for (const std::string_view fatbin : fatbins) {
      const CUresult added =
          driver().add_to_link(state, CU_JIT_INPUT_FATBINARY, const_cast<char*>(fatbin.data()),
                               fatbin.size(), nullptr, 0, nullptr, nullptr);
      require(added);
    }
    void* cubin = nullptr;
    size_t size = 0;
    require(driver().complete_link(state, &cubin, &size));
    return std::string(static_cast<const char*>(cubin), size);
  });
}

}  // namespace devprint::cuda
