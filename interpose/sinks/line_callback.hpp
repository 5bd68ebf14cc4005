// The sink behind devprint_set_line_callback().
#pragma once

#include <devprint/devprint.h>

#include "lines/line_splitter.hpp"
#include "sinks/callback_queue.hpp"

namespace devprint {

// Thread-safe. It must never be destroyed.
class line_callback {
 public:
  // Throws if it is called from the callback.
  void set(devprint_line_callback callback, void* user);

  static bool is_running_on_this_thread();

 private:
  void enqueue(const line& next);

  std::mutex setting_;
  callback_queue queue_;  // of devprint_line, each followed by its text and a zero
  std::string packed_;    // under the pipeline's lock
};

}  // namespace devprint
