// Gathers the pieces of each printf call, so that a call reaches the tap as one.
#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <string_view>

#include "core/pipeline.hpp"
#include "sinks/router.hpp"
#include "sources/tap/tap.hpp"

namespace devprint::hip {

// Adding a piece takes no lock. But the formatter can abandon a call without a sign, so another
// thread may come for the text: it reads only below `size`, which the owner lowers under the lock.
class call_buffers {
 public:
  struct buffer {
    std::array<char, 32 << 10> bytes;
    std::atomic<size_t> size = 0;
    std::atomic<size_t> complete = 0;  // how much of it is of calls that have ended
                                       // Under the lock:
    size_t passed = 0;                 // how much of it the tap has had
    uint64_t calls = 0;
    FILE* file = nullptr;
    bool in_use = false;
  };

  call_buffers(tap& lines, pipeline& output, const router& streams)
      : lines_(lines), output_(output), streams_(streams) {}

  // A thread's own buffer, until it gives it back.
  buffer& take();
  void give_back(buffer& own);

  void add(buffer& own, FILE* file, std::string_view piece, bool ends_call);

  // Passes on the calls that were kept back while Python had text waiting.
  void pass_complete();

  // Passes on those, and abandoned calls. One that is still being formatted is left to finish.
  void pass_abandoned(const buffer* own);

 private:
  void pass(buffer& from, size_t end);
  void finish(buffer& own);

  tap& lines_;
  pipeline& output_;
  const router& streams_;
  std::mutex mutex_;
  std::list<buffer> buffers_;
};

}  // namespace devprint::hip
