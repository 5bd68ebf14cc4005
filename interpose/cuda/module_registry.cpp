#include "cuda/module_registry.hpp"

#include <algorithm>

namespace devprint::cuda {

void module_registry::add(printing_module loaded) {
  const auto shared = std::make_shared<const printing_module>(std::move(loaded));
  const std::lock_guard lock(mutex_);
  handles_[shared->handle()] = shared;
  ready_[shared.get()].clear();
  in_use_ = true;
  version_.advance();
}

void module_registry::derive(const void* child, const void* parent) {
  // A runtime may ask for the same handle at each launch.
  if (module_of(child) == module_of(parent)) return;
  const std::lock_guard lock(mutex_);
  if (const auto found = handles_.find(parent); found != handles_.end()) {
    handles_.insert_or_assign(child, pointer(found->second));
  } else if (const auto old = handles_.find(child);
             old != handles_.end() && old->second->handle() != child) {
    handles_.erase(old);  // the driver reuses the handles of a destroyed context
  }
  version_.advance();
}

module_registry::pointer module_registry::remove(const void* handle) {
  pointer gone = find(handle);
  if (gone == nullptr || gone->handle() != handle) return nullptr;
  const std::lock_guard lock(mutex_);
  std::erase_if(handles_, [&](const auto& entry) { return entry.second == gone; });
  ready_.erase(gone.get());
  version_.advance();
  return gone;
}

void module_registry::forget_context(CUcontext context) {
  set_none_ready(context);
  const std::lock_guard lock(mutex_);
  std::erase_if(ready_, [&](const auto& entry) { return entry.first->owner == context; });
  std::erase_if(handles_, [&](const auto& entry) { return entry.second->owner == context; });
  version_.advance();
}

module_registry::pointer module_registry::find(const void* handle) const {
  const std::lock_guard lock(mutex_);
  const auto found = handles_.find(handle);
  return found != handles_.end() ? found->second : nullptr;
}

const void* module_registry::module_of(const void* handle) const {
  static thread_local constinit thread_cache<const void*, 256> known;
  return known.get({handle, this}, version_, [&](const void*& found) {
    found = find(handle).get();
    return true;
  });
}

bool module_registry::is_ready(const void* function, CUcontext context) const {
  static thread_local constinit thread_cache<bool, 64> known;
  return known.get({function, context}, version_, [&](bool& ready) {
    const pointer loaded = find(function);
    return ready = loaded == nullptr || is_ready(*loaded, context);
  });
}

bool module_registry::is_ready(const printing_module& loaded, CUcontext context) const {
  const std::lock_guard lock(mutex_);
  const auto found = ready_.find(&loaded);
  return found != ready_.end() && std::ranges::count(found->second, context) != 0;
}

void module_registry::set_ready(const printing_module& loaded, CUcontext context) {
  const std::lock_guard lock(mutex_);
  if (const auto found = ready_.find(&loaded); found != ready_.end())
    found->second.push_back(context);
}

void module_registry::set_none_ready(CUcontext context) {
  const std::lock_guard lock(mutex_);
  for (auto& entry : ready_) std::erase(entry.second, context);
  version_.advance();
}

}  // namespace devprint::cuda
