// Gathers the pieces of each printf call, so that a call reaches the tap as one.
#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <string_view>

#include "hooks/tap.hpp"

namespace devprint::hip {

// Adding a piece takes no lock. But the formatter can abandon a call without a sign, so another
// thread may come for the text: it reads only below `size`, which the owner lowers under the lock.
class call_buffers {
 public:
  struct buffer {
    std::array<char, 16 << 10> bytes;
    std::atomic<size_t> size = 0;
    // Under the lock:
    size_t passed = 0;  // how much of it the tap has had
    uint64_t calls = 0;
    FILE* file = nullptr;
    bool in_use = false;
  };

  explicit call_buffers(tap& lines) : lines_(lines) {}

  // A thread's own buffer, until it gives it back.
  buffer& take();
  void give_back(buffer& own);

  void add(buffer& own, FILE* file, std::string_view piece, bool ends_call);

  // Passes on abandoned calls. One that is still being formatted is left to finish.
  void pass_abandoned(const buffer* own);

 private:
  void pass(buffer& from, size_t end);
  void finish(buffer& own);

  tap& lines_;
  std::recursive_mutex mutex_;  // a signal handler may call exit()
  std::list<buffer> buffers_;
};

}  // namespace devprint::hip
