// What devprint knows of OpenCL objects, kept for as long as the user has a reference to each.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

namespace devprint::opencl {

// Thread-safe. A value is destroyed outside the lock, so its destructor may call the runtime, which
// may call a hook.
template <class Handle, class Value>
class counted_map {
 public:
  // With one reference.
  void add(Handle handle, std::shared_ptr<Value> value) {
    const std::lock_guard lock(mutex_);
    entry& place = entries_[handle];
    place.references = 1;
    place.value.swap(value);
  }

  // Null if it is not here.
  std::shared_ptr<Value> find(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found != entries_.end() ? found->second.value : nullptr;
  }

  void retain(Handle handle) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(handle); found != entries_.end())
      ++found->second.references;
  }

  // Returns the value if this was its last reference.
  std::shared_ptr<Value> release(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || --found->second.references != 0) return nullptr;
    return std::move(entries_.extract(found).mapped().value);
  }

 private:
  struct entry {
    std::shared_ptr<Value> value;
    size_t references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, entry> entries_;
};

}  // namespace devprint::opencl
