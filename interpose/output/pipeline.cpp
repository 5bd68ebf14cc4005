#include "output/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "output/process_local.hpp"
#include "output/router.hpp"

namespace devprint {

class pipeline::exclusive {
 public:
  explicit exclusive(pipeline& shared) : holder_(shared.holder_), lock_(shared.mutex_) {
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  exclusive(const exclusive&) = delete;
  exclusive& operator=(const exclusive&) = delete;
  ~exclusive() { holder_.store({}, std::memory_order_relaxed); }

 private:
  std::atomic<std::thread::id>& holder_;
  std::lock_guard<std::mutex> lock_;
};

pipeline::pipeline()
    : pipeline([](auto... text) { process_local<router>().write(text...); },
               current_options().grouping) {}

pipeline::pipeline(sink write, grouping_mode grouping)
    : write_(std::move(write)),
      grouping_(grouping),
      assembler_([this](stream which, std::string_view text) {
        write_(which, text, origins_);
        origins_.clear();
      }) {}

// The device rides in the upper half.
uint64_t pipeline::new_source(int32_t device) {
  return uint64_t{static_cast<uint32_t>(device)} << 32 | ++sources_;
}

// Takes no lock: Python calls it at each launch, even while a drain thread is blocked on a pipe.
void pipeline::track_origins(bool wanted) {
  wants_origins_.store(wanted, std::memory_order_relaxed);
}

void pipeline::note_origin(const block_id& block, uint32_t thread, size_t size) {
  origins_.push_back(
      {size, block.index, static_cast<int32_t>(block.source >> 32), static_cast<int32_t>(thread)});
}

template <class Work>
void pipeline::with_assembler(Work work) {
  const exclusive lock(*this);
  if (const bool wanted = wants_origins_; wanted != std::exchange(tracks_origins_, wanted)) {
    assembler_.observe(wanted ? std::bind_front(&pipeline::note_origin, this)
                              : assembler::observer());
  }
  work();
  holds_lines_ = assembler_.holds_lines();
}

void pipeline::add(const record_list& records) {
  with_assembler([&] {
    grouping_ == grouping_mode::arrival ? assembler_.pass(records) : assembler_.add(records);
  });
}

void pipeline::add_text(stream which, std::string_view text) {
  if (text.empty() || is_busy_on_this_thread()) return;
  const exclusive lock(*this);
  const origin_run anybody{.size = text.size()};
  write_(which, text, {&anybody, wants_origins_ ? 1U : 0U});
}

void pipeline::tick(assembler::duration elapsed) {
  if (!holds_lines_) return;
  with_assembler([&] {
    // Several sources may report the same stretch of time.
    const auto now = std::chrono::steady_clock::now();
    assembler_.tick(std::min(
        elapsed, std::chrono::ceil<assembler::duration>(now - std::exchange(last_tick_, now))));
  });
}

void pipeline::settle(const assembler::judge& state_of) {
  if (holds_lines_ && !is_busy_on_this_thread())
    with_assembler([&] { assembler_.settle(state_of); });
}

}  // namespace devprint
