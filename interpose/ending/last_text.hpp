// Writes all the text that devprint holds, for a thread that cannot: one in a signal handler, which
// may have interrupted devprint, malloc or stdio. A thread of ours does it, while that one waits.
#pragma once

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

namespace devprint {

// Thread-safe. It must never be destroyed.
class last_text {
 public:
  enum class outlook : uint8_t {
    may_go_on,  // text that is meant for Python stays queued for it
    ends,       // that goes to the process's own output
  };

  last_text() { sem_init(&wake_, 0, 0); }

  // Starts the thread, and returns whether it could. Call it once.
  bool start();

  // Gives up after 1 s, as on a full pipe, and does nothing before start(). Async-signal-safe.
  static void write(outlook future);

  // Between two looks at another thread's progress. Async-signal-safe, and no cancellation point.
  static void nap();

 private:
  void ask_and_wait(outlook future);
  void serve();

  const pid_t process_ = getpid();  // vfork shares this with a child
  sem_t wake_{};
  std::atomic<bool> has_thread_ = false;
  std::atomic<uint64_t> asked_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<bool> ends_ = false;
  std::atomic<bool> may_block_ = false;  // on a lock that the asking thread holds
  std::atomic<bool> is_stuck_ = false;
};

}  // namespace devprint
