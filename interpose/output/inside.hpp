// Whether a thread is inside devprint, where it may hold any of our locks.
#pragma once

#include <cstdint>

namespace devprint {

enum class thread_state : uint8_t {
  outside,
  inside,
  // A signal handler has called exit() while it was inside, so its locks will never be released.
  stranded,
};

// Async-signal-safe.
thread_state this_thread_state();
inline bool is_inside_devprint() { return this_thread_state() != thread_state::outside; }

// Not async-signal-safe.
volatile thread_state& own_thread_state();

// Leaves a stranded thread as it is.
class thread_state_scope {
 public:
  explicit thread_state_scope(thread_state state) : own_(own_thread_state()), before_(own_) {
    if (!is_stranded()) own_ = state;
  }
  thread_state_scope(const thread_state_scope&) = delete;
  thread_state_scope& operator=(const thread_state_scope&) = delete;
  ~thread_state_scope() { own_ = before_; }

  [[nodiscard]] bool is_stranded() const { return before_ == thread_state::stranded; }

 private:
  volatile thread_state& own_;
  thread_state before_;
};

}  // namespace devprint
