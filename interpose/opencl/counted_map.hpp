// What devprint knows of OpenCL objects, kept for as long as the user has a reference to each.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "support/notice.hpp"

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
    std::shared_ptr<Value> value;
    with_entry(handle, [&](auto found) { value = found->second.value; });
    return value;
  }

  void retain(Handle handle) {
    with_entry(handle, [](auto found) { ++found->second.references; });
  }

  // Returns the value if this was its last reference.
  std::shared_ptr<Value> release(Handle handle) {
    std::shared_ptr<Value> value;
    with_entry(handle, [&](auto found) {
      if (--found->second.references == 0)
        value = std::move(entries_.extract(found).mapped().value);
    });
    return value;
  }

 private:
  template <class Use>
  void with_entry(Handle handle, Use use) {
    guarded([&] {
      const std::lock_guard lock(mutex_);
      if (const auto found = entries_.find(handle); found != entries_.end()) use(found);
    });
  }

  struct entry {
    std::shared_ptr<Value> value;
    size_t references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, entry> entries_;
};

}  // namespace devprint::opencl
