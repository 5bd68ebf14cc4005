#include "output/inside.hpp"

#include <pthread.h>

#include <climits>

namespace devprint {
namespace {

struct per_thread {
  volatile thread_state state = thread_state::outside;
  bool has_key = false;
};

// In a library that dlopen has loaded, a thread's first use of a thread_local allocates. So a
// signal handler finds it by this key. If no key is left, every thread seems to be outside.
const pthread_key_t key = []() noexcept {
  pthread_key_t made = 0;
  return pthread_key_create(&made, nullptr) == 0 ? made : PTHREAD_KEYS_MAX;
}();

}  // namespace

thread_state this_thread_state() {
  const auto* const own = static_cast<const per_thread*>(pthread_getspecific(key));
  return own != nullptr ? own->state : thread_state::outside;
}

volatile thread_state& own_thread_state() {
  static thread_local per_thread own;
  if (!own.has_key) own.has_key = pthread_setspecific(key, &own) == 0;
  return own.state;
}

}  // namespace devprint
