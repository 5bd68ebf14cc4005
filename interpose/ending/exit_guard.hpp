// Keeps exit() from deadlocking when a signal handler calls it on a thread that is inside devprint.
#pragma once

#include <utility>

#include "support/notice.hpp"

namespace devprint {

// If this thread is inside devprint, has another write the text, and strands this one: guarded()
// then does nothing on it, also in the hooks that later exit handlers call.
void note_exit();

// As guarded(), for an exit handler or a destructor that exit() runs.
template <class Work>
void guarded_at_exit(Work&& work) {
  note_exit();
  guarded(std::forward<Work>(work));
}

// On the main thread, has note_exit() and the exit sequence's first step run before every exit
// handler, the program's too.
void watch_for_exit();

}  // namespace devprint
