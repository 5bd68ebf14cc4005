// State that belongs to one process.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

namespace devprint {

namespace detail {
template <class T>
inline std::atomic<T*> local_instance;

template <class T>
[[gnu::noinline]] T& make_local_instance() {
  auto made = std::make_unique<T>();
  if (T* other = nullptr; !local_instance<T>.compare_exchange_strong(other, made.get()))
    return *other;
  pthread_atfork(nullptr, nullptr, [] { local_instance<T> = nullptr; });
  return *made.release();
}
}  // namespace detail

template <class T>
T* process_local_if_made() {
  return detail::local_instance<T>.load(std::memory_order_acquire);
}

// The process's one T, made on first use. It is never destroyed, as hooks and drain threads run
// during exit. A forked child gets a new one: it must not print its parent's text, and the old
// one's locks may be held by threads that the child lacks.
template <class T>
T& process_local() {
  T* const current = process_local_if_made<T>();
  return current != nullptr ? *current : detail::make_local_instance<T>();
}

}  // namespace devprint
