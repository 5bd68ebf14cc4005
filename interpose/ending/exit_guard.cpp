#include "ending/exit_guard.hpp"

#include <unistd.h>

#include "ending/exit_sequence.hpp"
#include "ending/last_text.hpp"

namespace devprint {

void note_exit() {
  if (this_thread_state() != thread_state::inside) return;
  own_thread_state() = thread_state::stranded;
  last_text::write(last_text::outlook::ends);
}

// Registering a destructor takes the loader's lock, whose holder may be waiting for another thread.
void watch_for_exit() {
  static thread_local bool is_known = false;
  if (std::exchange(is_known, true) || gettid() != getpid()) return;
  static thread_local const struct at_thread_exit {
    ~at_thread_exit() {
      note_exit();
      exit_sequence::before_exit_handlers();
    }
  } notes_it;
}

}  // namespace devprint
