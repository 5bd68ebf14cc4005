// Passes the device headers' messages to the pipeline and the channels.
#pragma once

#include <mutex>

#include "core/pipeline.hpp"
#include "hip/tag_reader.hpp"
#include "sources/messages/decoder.hpp"
#include "support/process_local.hpp"

namespace devprint::hip {

// A tag does not name its device, so the launch table has them all as one context.
inline constexpr char all_devices = 0;

// Thread-safe.
class tagged_messages {
 public:
  void add(const tagged_chunk& tag);

  // What is known of every launch.
  void settle(launch_state state) { output_.settle(source_.source, state); }

 private:
  pipeline& output_ = process_local<pipeline>();
  origin source_ = output_.new_source();
  std::mutex mutex_;
  thread_memory memory_;
  decoder decoder_;
  decoded result_;
  std::optional<uint64_t> latest_launch_;
};

}  // namespace devprint::hip
