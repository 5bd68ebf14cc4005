// What happens at exit(), for every backend:
//
//   1. Before the program's exit handlers: waits for the kernels that need what those destroy.
//   2. In an exit handler of ours: waits for each source's kernels, has it finish, and waits for
//   the
//      program's callbacks.
//   3. After all exit handlers (at_exit.cpp): writes what the sinks hold, and the reports.
#pragma once

#include "core/source.hpp"

namespace devprint {

// Waits while a source's kernels run and print. Returns false if one is still running after 2 s of
// silence, or 10 s in all.
bool wait_for_kernels(source& from);

// Passes on the text that has arrived in every source; with `wait`, also that of running kernels.
void flush_sources(bool wait);

class exit_sequence {
 public:
  // Call it at each launch, with a source that is in the process's pipeline. Exit handlers run in
  // reverse, so registering that late puts ours before those that tear down the runtime.
  static void arm(source& from) {
    if (!from.is_armed_.load(std::memory_order_relaxed)) arm_anew(from);
  }
  // Likewise before what a callback uses is destroyed: a program need not end its callbacks.
  static void arm_for_callbacks();

  // Step 1, as the main thread ends.
  static void before_exit_handlers();

 private:
  static void arm_anew(source& from);
  static bool wait_once(source& from);
  static void run();
};

}  // namespace devprint
