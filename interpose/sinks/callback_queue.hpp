// Hands bytes to a user's callback on a thread of its own, so that no drain thread waits for it.
#pragma once

#include <unistd.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "sinks/backlog.hpp"

namespace devprint {

// Thread-safe. It must never be destroyed, as a callback may outlast any call to it.
class callback_queue {
 public:
  // Receives what one or more calls to push() gave.
  using callback = std::function<void(std::string_view)>;

  // What no callback has taken waits for one.
  void push(std::string_view bytes);

  // Returns false if it has a callback already.
  bool start(callback receive);
  // Returns once the callback has had all that is waiting, and will not be called again. From the
  // callback itself it returns at once, and leaves the rest waiting.
  void stop();

  [[nodiscard]] bool has_unclaimed_bytes();

  [[nodiscard]] static bool is_any_started();

  // Waits until every queue's callback has had what is waiting now. Callbacks do not wait.
  static void wait_for_all();
  // The same, but gives up on a call that takes 2 s: it may want a lock that the caller holds.
  static void wait_for_prompt_ones();

 private:
  void work(const callback& receive, uint64_t generation);
  void wait(bool is_patient);

  std::mutex mutex_;
  std::condition_variable pushed_;
  std::condition_variable progressed_;
  backlog backlog_;
  uint64_t queued_ = 0;
  uint64_t done_ = 0;
  uint64_t generation_ = 0;  // counts the calls to stop()
  bool has_callback_ = false;
  std::optional<std::chrono::steady_clock::time_point> calling_since_;
  const pid_t process_ = getpid();  // a forked child has none of its threads
};

}  // namespace devprint
