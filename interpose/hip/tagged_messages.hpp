// Passes the device headers' messages to the pipeline and the channels.
#pragma once

#include <mutex>

#include "core/pipeline.hpp"
#include "hip/tag_reader.hpp"
#include "sources/messages/decoder.hpp"
#include "support/process_local.hpp"

namespace devprint::hip {

// Thread-safe. It starts a thread when a line is first left open, and must never be destroyed.
class tagged_messages {
 public:
  void add(const tagged_chunk& tag);

  // What is known of every launch.
  void settle(launch_state state);

 private:
  static constexpr auto tick_length = std::chrono::milliseconds(5);

  pipeline& output_ = process_local<pipeline>();
  uint64_t source_ = output_.new_source();
  std::mutex mutex_;
  thread_memory memory_;
  decoder decoder_;
  decoded result_;
  metronome clock_{tick_length, [this] {
                     output_.tick(tick_length);
                     return output_.holds_lines();
                   }};
};

}  // namespace devprint::hip
