#include "support/inside.hpp"

#include <pthread.h>

#include <climits>

namespace devprint {
namespace {

// In a library that dlopen has loaded, a thread's first use of a thread_local allocates. So a
// signal handler finds it by this key. If no key is left, every thread seems to be outside.
const pthread_key_t key = []() noexcept {
  pthread_key_t made = 0;
  return pthread_key_create(&made, nullptr) == 0 ? made : PTHREAD_KEYS_MAX;
}();

}  // namespace

thread_state this_thread_state() {
  const auto* const own = static_cast<const detail::per_thread*>(pthread_getspecific(key));
  return own != nullptr ? own->state : thread_state::outside;
}

void detail::publish_this_thread() {
  this_thread.is_published = pthread_setspecific(key, &this_thread) == 0;
}

}  // namespace devprint
