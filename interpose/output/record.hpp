// Records: the text of print calls, and where each came from.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/text_buffer.hpp"

namespace devprint {

enum class stream : uint8_t { out, err };

// A group of threads that can cooperate on a line: a CUDA block, an OpenCL work-group.
struct block_id {
  uint64_t source = 0;  // one for each ring or runtime in the process
  uint64_t launch = 0;
  uint64_t index = 0;

  bool operator==(const block_id&) const = default;
};

// Who printed the next `size` bytes of some text. The Python package reads this layout.
struct origin_run {
  static constexpr int32_t unknown = -1;

  uint64_t size = 0;
  uint64_t block = 0;  // x in bits 0-31, y in 32-47, z in 48-63
  int32_t device = unknown;
  int32_t thread = unknown;  // its linear index; if unknown, so is the block
};
static_assert(sizeof(origin_run) == 24);

// Empty unless origins are being tracked.
using origin_runs = std::span<const origin_run>;

// Records in arrival order. They travel in bulk, so that whole lines reach a sink without a copy.
class record_list {
 public:
  // Applies to the records that follow.
  void set_block(const block_id& block) {
    if (runs_.empty() || runs_.back().block != block) runs_.push_back({block, calls_.size()});
  }

  // Append a record's text here, then call end_record().
  text_buffer& text() { return text_; }

  void end_record(uint32_t thread) {
    if (text_.size() == recorded_) return;
    calls_.push_back({text_.size(), thread});
    recorded_ = text_.size();
    all_end_lines_ = all_end_lines_ && text_[recorded_ - 1] == '\n';
  }

  void clear() {
    // One enormous record must not set the size of this buffer for good.
    constexpr size_t kept_capacity = 4 << 20;
    if (text_.capacity() > kept_capacity) text_ = text_buffer();
    text_.clear();
    runs_.clear();
    calls_.clear();
    recorded_ = 0;
    all_end_lines_ = true;
  }

  [[nodiscard]] std::string_view all_text() const { return {text_.data(), recorded_}; }
  [[nodiscard]] bool all_end_lines() const { return all_end_lines_; }

  // Calls on_block(block_id) at each change of block, and on_record(thread, text) for each record.
  template <class OnBlock, class OnRecord>
  void visit(OnBlock on_block, OnRecord on_record) const {
    size_t begin = 0;
    for (size_t index = 0; index < runs_.size(); ++index) {
      const size_t last = index + 1 < runs_.size() ? runs_[index + 1].first_call : calls_.size();
      if (runs_[index].first_call != last) on_block(runs_[index].block);
      for (size_t at = runs_[index].first_call; at < last; ++at) {
        on_record(calls_[at].thread,
                  std::string_view(text_.data() + begin, calls_[at].end - begin));
        begin = calls_[at].end;
      }
    }
  }

 private:
  struct run {
    block_id block;
    size_t first_call;
  };
  struct call {
    size_t end;
    uint32_t thread;
  };

  text_buffer text_;
  std::vector<run> runs_;
  std::vector<call> calls_;
  size_t recorded_ = 0;
  bool all_end_lines_ = true;
};

}  // namespace devprint
