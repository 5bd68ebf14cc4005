// For queues whose work is done by whichever thread comes, the program's own too.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <mutex>

#include "support/notice.hpp"

namespace devprint {

// Work is finished once begun: a thread that was cancelled would leave the others waiting for it.
class cancellation_off {
 public:
  cancellation_off() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  cancellation_off(const cancellation_off&) = delete;
  cancellation_off& operator=(const cancellation_off&) = delete;
  ~cancellation_off() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

// Always returns, with the lock taken again.
template <class Work>
void work_unlocked(std::unique_lock<std::mutex>& lock, Work work) {
  const cancellation_off scope;
  lock.unlock();
  guarded(work);
  lock.lock();
}

inline void wait_uncancelled(std::condition_variable& changed, std::unique_lock<std::mutex>& lock) {
  const cancellation_off scope;
  changed.wait(lock);
}

}  // namespace devprint
