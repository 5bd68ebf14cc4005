// The doctor's child processes, which alone load a vendor's runtime.
//
// A child reports facts on stderr, as lines of "@KEY VALUE". Its stdout is the self-test's text.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/doctor/self_test.hpp"

namespace devprint::doctor {

constexpr std::string_view probe_flag = "--probe";

namespace fact {
constexpr std::string_view runtime = "@runtime ";  // its path
constexpr std::string_view version = "@version ";
constexpr std::string_view device = "@device ";
constexpr std::string_view note = "@note ";
constexpr std::string_view error = "@error ";
constexpr std::string_view fix = "@fix ";
constexpr std::string_view untestable = "@untestable ";
constexpr std::string_view holds_text = "@holds_text ";  // the runtime does, until a launch ends
constexpr std::string_view wrong_results = "@wrong_results ";
}  // namespace fact

void tell(std::string_view key, std::string value);

// A runtime's library. It stays loaded.
class library {
 public:
  // Loads the first of `paths` that exists. If none does, it is false.
  explicit library(std::span<const std::string> paths);

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] std::string path() const;

  // By dlsym, as many programs do, so that the preload hooks it. Throws if it is missing.
  [[nodiscard]] void* find(const char* symbol) const;

 private:
  void* handle_ = nullptr;
};

// A function of `from`, with the type and version suffix that its header gives it.
#define DEVPRINT_IN(from, function) \
  reinterpret_cast<decltype(&(function))>((from).find(DEVPRINT_TEXT_OF(function)))

// Calls it, and gives the result and the name to the probe's own check().
#define DEVPRINT_CALL(from, function, ...) \
  check(from, DEVPRINT_IN(from, function)(__VA_ARGS__), #function)

// The self-test's kernel, loaded on a device.
struct loaded_kernel {
  std::function<void(int flood, unsigned threads)> launch_and_wait;
  std::function<void(std::span<int>)> read_results;
};

struct probe {
  // Tells the runtime's version and each device.
  void (*list)(const library& runtime);
  // With room for the results of `threads`.
  loaded_kernel (*load)(const library& runtime, int device, std::string_view code,
                        unsigned threads);
};

// Each is defined if its backend is built.
extern const probe cuda_probe;
extern const probe hip_probe;
extern const probe opencl_probe;

// A child's main. The words are BACKEND to list devices, or BACKEND DEVICE CODE to test one.
int run_probe(std::span<char*> words);

}  // namespace devprint::doctor
