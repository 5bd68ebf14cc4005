// Records: the text of print calls, and where each came from.
#pragma once

#include <devprint/wire.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/text_buffer.hpp"

namespace devprint {

enum class stream : uint8_t { out, err };

// A group of threads that can cooperate on a line (a CUDA block, an OpenCL work-group), and the
// kind of text that they are printing.
struct block_id {
  uint64_t source = 0;  // one for each ring or runtime in the process
  uint64_t launch = 0;
  uint64_t index = 0;                                   // x in bits 0-31, y in 32-47, z in 48-63
  uint32_t extent = wire::block_extent(1024, 1024, 1);  // by default, x is the linear index
  stream which = stream::out;
  wire::level level = wire::level::none;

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

// Whether a record ends its thread's line.
enum class ending : uint8_t {
  at_newline,  // if its text ends with one, as printf's
  open,        // no: it is from a stream, whose text is never taken for a shared line
  closed,      // yes, whatever its text, which may be empty
};

// Records in arrival order. They travel in bulk, so that whole lines reach a sink without a copy.
class record_list {
 public:
  // Applies to the records that follow.
  void set_block(const block_id& block) {
    if (runs_.empty() || runs_.back().block != block) runs_.push_back({block, calls_.size()});
  }

  // Append a record's text here, then call end_record().
  text_buffer& text() { return text_; }

  void end_record(uint32_t thread, ending end = ending::at_newline) {
    const bool is_empty = text_.size() == recorded_;
    if (is_empty && end != ending::closed) return;
    calls_.push_back({text_.size(), thread, end});
    recorded_ = text_.size();
    all_end_lines_ =
        all_end_lines_ && end != ending::open && !is_empty && text_[recorded_ - 1] == '\n';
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

  [[nodiscard]] bool empty() const { return calls_.empty(); }
  [[nodiscard]] std::string_view all_text() const { return {text_.data(), recorded_}; }
  [[nodiscard]] bool all_end_lines() const { return all_end_lines_; }

  // Calls use(stream, text, first_run, end_run) for each stretch of text that goes to one stream.
  template <class Use>
  void for_each_stream(Use use) const {
    for (size_t first = 0, end = 0; first < runs_.size(); first = end) {
      const stream which = runs_[first].block.which;
      while (end < runs_.size() && runs_[end].block.which == which) ++end;
      use(which, all_text().substr(start_of(first), start_of(end) - start_of(first)), first, end);
    }
  }

  // Calls on_block(block_id) at each change of block, and on_record(thread, text, ending) for each
  // record.
  template <class OnBlock, class OnRecord>
  void visit(OnBlock on_block, OnRecord on_record, size_t first_run = 0,
             size_t end_run = SIZE_MAX) const {
    size_t begin = start_of(first_run);
    for (size_t index = first_run; index < std::min(end_run, runs_.size()); ++index) {
      const size_t last = index + 1 < runs_.size() ? runs_[index + 1].first_call : calls_.size();
      if (runs_[index].first_call != last) on_block(runs_[index].block);
      for (size_t at = runs_[index].first_call; at < last; ++at) {
        on_record(calls_[at].thread, std::string_view(text_.data() + begin, calls_[at].end - begin),
                  calls_[at].how);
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
    ending how;
  };

  [[nodiscard]] size_t start_of(size_t run_index) const {
    if (run_index >= runs_.size()) return recorded_;
    const size_t first = runs_[run_index].first_call;
    return first == 0 ? 0 : calls_[first - 1].end;
  }

  text_buffer text_;
  std::vector<run> runs_;
  std::vector<call> calls_;
  size_t recorded_ = 0;
  bool all_end_lines_ = true;
};

}  // namespace devprint
