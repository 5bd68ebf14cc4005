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

namespace detail {
struct per_thread {
  volatile thread_state state = thread_state::outside;
  bool is_published = false;
};
inline thread_local constinit per_thread this_thread;

// Lets this_thread_state() find it.
void publish_this_thread();
}  // namespace detail

// Not async-signal-safe.
inline volatile thread_state& own_thread_state() {
  if (!detail::this_thread.is_published) detail::publish_this_thread();
  return detail::this_thread.state;
}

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
