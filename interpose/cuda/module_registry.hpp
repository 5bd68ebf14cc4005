// The loaded modules that can print, found by any handle that leads to them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/driver.hpp"
#include "cuda/graft/graft.hpp"
#include "support/thread_cache.hpp"

namespace devprint::cuda {

struct printing_module {
  CUmodule module = nullptr;  // either this, which belongs to `owner`,
  CUcontext owner = nullptr;
  CUlibrary library = nullptr;  // or this, which loads into any context
  graft_result graft;           // the driver may read the grafted image until it is unloaded

  [[nodiscard]] const void* handle() const {
    return library != nullptr ? static_cast<void*>(library) : module;
  }
  [[nodiscard]] bool is_grafted() const { return graft.what == graft_result::outcome::grafted; }
};

// Thread-safe.
class module_registry {
 public:
  using pointer = std::shared_ptr<const printing_module>;

  // False until a module can print. Hooks then have nothing to do.
  [[nodiscard]] bool is_in_use() const { return in_use_.load(std::memory_order_acquire); }

  void add(printing_module loaded);

  // `child` is a kernel, function or module that the driver derived from `parent`.
  void derive(const void* child, const void* parent);

  // Forgets a module or library. The result keeps its image alive for the driver's unload.
  pointer remove(const void* handle);
  void forget_context(CUcontext context);

  [[nodiscard]] pointer find(const void* handle) const;

  // Whether a kernel can print, and whether its module is ready. These mostly take no lock.
  [[nodiscard]] bool can_print(const void* function) const {
    return module_of(function) != nullptr;
  }
  [[nodiscard]] bool is_ready(const void* function, CUcontext context) const;

  // Whether a module has been set up to print in a context.
  [[nodiscard]] bool is_ready(const printing_module& loaded, CUcontext context) const;
  void set_ready(const printing_module& loaded, CUcontext context);

  void set_none_ready(CUcontext context);

 private:
  // Only to compare, as the module may be gone.
  [[nodiscard]] const void* module_of(const void* handle) const;

  cache_version version_;
  std::atomic<bool> in_use_ = false;
  alignas(64) mutable std::mutex mutex_;
  std::unordered_map<const void*, pointer> handles_;
  std::unordered_map<const printing_module*, std::vector<CUcontext>> ready_;
};

}  // namespace devprint::cuda
