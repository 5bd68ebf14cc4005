// The sink behind devprint_set_line_callback().
#pragma once

#include <devprint/devprint.h>

#include "sinks/callback_queue.hpp"
#include "sinks/sink.hpp"

namespace devprint {

// Thread-safe. It must never be destroyed.
class line_callback final : public sink {
 public:
  // Throws if it is called from the callback.
  void set(devprint_line_callback callback, void* user);

  static bool is_running_on_this_thread();

  void write(const line_list& lines) override;
  [[nodiscard]] bool needs_origins() const override { return true; }

 private:
  void pack(std::string_view text, const origin& from);

  std::mutex setting_;
  callback_queue queue_;  // of devprint_line, each followed by its text and a zero
  std::string packed_;
};

}  // namespace devprint
