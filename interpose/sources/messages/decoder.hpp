// Turns the device headers' messages into records and channels' values.
#pragma once

#include "core/record.hpp"
#include "host/printf_cache.hpp"
#include "host/token_renderer.hpp"
#include "sources/messages/thread_memory.hpp"
#include "sources/messages/value_list.hpp"

namespace devprint {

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
  void decode(const origin& block, uint32_t thread, const whole_message& message, decoded& out) {
    if (message.label.has(wire::label::is_value)) {
      out.values.add(message.words, message.label.value_bytes);
    } else {
      add_record(block, thread, message, out.records);
    }
  }

 private:
  void add_record(origin block, uint32_t thread, const whole_message& message,
                  record_list& records);

  token_renderer renderer_;
  printf_cache printf_formats_;
};

}  // namespace devprint
