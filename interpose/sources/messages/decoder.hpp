// Turns the device headers' messages into records and channels' values.
#pragma once

#include "core/record.hpp"
#include "host/printf_cache.hpp"
#include "host/token_renderer.hpp"
#include "sources/messages/thread_memory.hpp"
#include "sources/messages/value_list.hpp"

namespace devprint {

// block_id::source of a call that host code made.
constexpr uint64_t host_source = 0;

struct decoded {
  record_list records;
  value_list values;

  void clear() {
    records.clear();
    values.clear();
  }
};

// Not thread-safe.
class decoder {
 public:
  void decode(const block_id& block, uint32_t thread, const whole_message& message, decoded& out) {
    if (message.label.has(wire::label::is_value)) {
      out.values.add(message.words, message.label.value_bytes);
    } else {
      add_record(block, thread, message, out.records);
    }
  }

 private:
  void add_record(block_id block, uint32_t thread, const whole_message& message,
                  record_list& records);

  token_renderer renderer_;
  printf_cache printf_formats_;
};

}  // namespace devprint
