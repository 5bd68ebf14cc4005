// The host's end of every channel.
#pragma once

#include <map>
#include <mutex>

#include "sinks/callback_queue.hpp"
#include "sources/messages/value_list.hpp"

namespace devprint {

// Thread-safe. It must never be destroyed.
class channels {
 public:
  void add(const value_list& values);

  // Values of another size are those of another channel, which gets a notice.
  callback_queue& find(const channel_id& id);

  // At exit.
  void report_unclaimed();

 private:
  std::mutex mutex_;
  std::map<channel_id, callback_queue> queues_;
};

}  // namespace devprint
