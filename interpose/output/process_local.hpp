// State that belongs to one process.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

namespace devprint {

// The process's one T, made on first use. It is never destroyed, as hooks and drain threads run
// during exit. A forked child gets a new one: it must not print its parent's text, and the old
// one's locks may be held by threads that the child lacks.
template <class T>
T& process_local() {
  static std::atomic<T*> instance;
  T* current = instance.load(std::memory_order_acquire);
  if (current != nullptr) return *current;
  auto made = std::make_unique<T>();
  if (!instance.compare_exchange_strong(current, made.get())) return *current;
  pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
  return *made.release();
}

}  // namespace devprint
