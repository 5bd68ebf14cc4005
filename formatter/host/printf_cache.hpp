// Parses each printf format once.
#pragma once

#include <string>
#include <unordered_map>

#include "host/printf_format.hpp"

namespace devprint {

// Not thread-safe.
class printf_cache {
 public:
  // The result is valid until the next call.
  const printf_format& take_format(column& from) {
    // Kernels can build formats at run time, so there may be no end of them.
    constexpr size_t cache_bytes = 64 << 10;
    constexpr size_t entry_overhead = 128;

    text_.clear();
    from.take_string(text_);
    if (last_ != nullptr && last_->first == view(text_)) return last_->second;
    if (cached_bytes_ > cache_bytes) {
      last_ = nullptr;
      formats_.clear();
      cached_bytes_ = 0;
    }
    key_ = view(text_);
    const auto [entry, added] = formats_.try_emplace(key_, key_);
    if (added) cached_bytes_ += key_.size() + entry_overhead;
    last_ = &*entry;
    return entry->second;
  }

 private:
  std::unordered_map<std::string, printf_format> formats_;
  size_t cached_bytes_ = 0;
  const decltype(formats_)::value_type* last_ = nullptr;
  text_buffer text_;
  std::string key_;
};

}  // namespace devprint
