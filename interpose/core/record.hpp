// Records: the text of print calls, and where each came from.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/origin.hpp"
#include "host/text_buffer.hpp"
#include "support/lanes.hpp"

namespace devprint {

// Whether a record ends its thread's line.
enum class ending : uint8_t {
  at_newline,  // if its text ends with one, as printf's
  open,        // no: it is from a stream, whose text is never taken for a shared line
  closed,      // yes, whatever its text, which may be empty
};

// Records from rising lanes of one warp, with one origin but for their threads.
struct record_batch {
  origin from;  // its thread is not set
  uint32_t first_thread = 0;
  bool is_one_call = false;  // its lanes are known to have made the call together
  lane_mask lanes = 0;
  lane_mask ends_line = 0;
  lane_mask leads_with_newline = 0;
  lane_mask has_inner_newline = 0;  // of those that do not end their line
  lane_mask has_blank_tail = 0;     // of those: nothing visible follows their last newline
  lane_mask is_stream = 0;
  size_t first_record = 0;
  size_t text_size = 0;
  // A launch of the same source that had ended before this batch was printed.
  std::optional<uint64_t> follows_launch;
};

// Records in arrival order. They travel in bulk, so that whole lines reach a sink without a copy.
class record_list {
 public:
  // Applies to the records that follow.
  void set_origin(const origin& from) {
    if (next_.from == from) return;
    next_.from = from;
    free_lanes_ = 0;
  }

  // Says that the records that follow are of one call by the warp that begins at `first_thread`.
  void begin_call(uint32_t first_thread) {
    next_.first_thread = first_thread;
    next_.is_one_call = true;
    free_lanes_ = 0;
  }

  // Says that a launch ended before the next record was printed.
  void follow_launch(uint64_t launch) {
    next_.follows_launch = launch;
    free_lanes_ = 0;
  }

  // Append a record's text here, then call end_record().
  text_buffer& text() { return text_; }

  void end_record(uint32_t thread, ending end = ending::at_newline) {
    const size_t start = offsets_.back();
    if (text_.size() == start && end != ending::closed) return;
    const lane_mask lane = add_record(thread, text_.size());
    record_batch& last = batches_.back();
    if (end != ending::at_newline) {
      last.is_stream |= lane;
      last.ends_line |= end == ending::closed ? lane : 0;
      return;
    }
    const std::string_view added = text_between(start, text_.size());
    if (added.front() == '\n') last.leads_with_newline |= lane;
    if (added.back() == '\n') {
      last.ends_line |= lane;
    } else if (added.find('\n') != std::string_view::npos) {
      last.has_inner_newline |= lane;
      if (is_blank(added.substr(added.rfind('\n') + 1))) last.has_blank_tail |= lane;
    }
  }

  // For text that needs no assembling: adds a record that ends at `end` in text().
  lane_mask add_record(uint32_t thread, size_t end) {
    uint32_t lane = thread - next_.first_thread;
    if (lane >= most_lanes || (free_lanes_ & only_lane(lane)) == 0) lane = begin_batch(thread);
    free_lanes_ = all_lanes << 1 << lane;
    batches_.back().lanes |= only_lane(lane);
    batches_.back().text_size += end - offsets_.back();
    offsets_.push_back(end);
    return only_lane(lane);
  }

  // Keeps the origin and the call, which may go on.
  void clear() {
    // One enormous record must not set the size of this buffer for good.
    constexpr size_t kept_capacity = 4 << 20;
    if (text_.capacity() > kept_capacity) text_ = text_buffer();
    text_.clear();
    batches_.clear();
    offsets_.resize(1);
    free_lanes_ = 0;
  }

  // Moves the records to `to`, which must be empty.
  void move_to(record_list& to) {
    std::swap(text_, to.text_);
    batches_.swap(to.batches_);
    offsets_.swap(to.offsets_);
    free_lanes_ = 0;
  }

  // Likewise, but leaves this list its buffers.
  void copy_to(record_list& to) const {
    append(to.text_, all_text());
    to.batches_ = batches_;
    to.offsets_ = offsets_;
  }

  [[nodiscard]] bool empty() const { return batches_.empty(); }
  [[nodiscard]] std::span<const record_batch> batches() const { return batches_; }
  [[nodiscard]] std::string_view text_between(size_t start, size_t end) const {
    return {text_.data() + start, end - start};
  }
  [[nodiscard]] std::string_view all_text() const { return text_between(0, offsets_.back()); }
  [[nodiscard]] size_t memory() const {
    return memory_of(text_.size(), batches_.size(), offsets_.size());
  }
  [[nodiscard]] size_t reserved_memory() const {
    return memory_of(text_.capacity(), batches_.capacity(), offsets_.capacity());
  }

  // Where each of a batch's records begins in the text, and then where its last one ends.
  [[nodiscard]] std::span<const size_t> offsets_of(const record_batch& batch) const {
    return std::span(offsets_).subspan(batch.first_record, count_lanes(batch.lanes) + 1);
  }

  // Calls use(batches, text) for each stretch of text that goes to one stream.
  template <class Use>
  void for_each_stream(Use use) const {
    for (std::span<const record_batch> rest = batches_; !rest.empty();) {
      const auto differs = [&](const record_batch& each) {
        return each.from.which != rest.front().from.which;
      };
      const std::span same(rest.begin(), std::ranges::find_if(rest, differs));
      use(same, text_between(offsets_of(same.front()).front(), offsets_of(same.back()).back()));
      rest = rest.subspan(same.size());
    }
  }

  // Calls use(origin, text) for each record of some batches.
  template <class Use>
  void for_each_record(std::span<const record_batch> some, Use use) const {
    for (const record_batch& batch : some) {
      const size_t* offset = offsets_of(batch).data();
      for_each_lane(batch.lanes, [&](uint32_t lane) {
        use(batch.from.with_thread(batch.first_thread + lane), text_between(offset[0], offset[1]));
        ++offset;
      });
    }
  }

 private:
  // Whether it has only spaces, and escapes that set a terminal's colours.
  static bool is_blank(std::string_view text) {
    for (size_t at = 0; (at = text.find_first_not_of(" \t\r", at)) != std::string_view::npos;
         ++at) {
      if (text[at] != '\033') return false;
      at = text.find('m', at);
      if (at == std::string_view::npos) return false;
    }
    return true;
  }

  static size_t memory_of(size_t text, size_t batches, size_t offsets) {
    return text + batches * sizeof(record_batch) + offsets * sizeof(size_t);
  }

  uint32_t begin_batch(uint32_t thread) {
    if (!next_.is_one_call) next_.first_thread = thread - thread % most_lanes;
    next_.first_record = offsets_.size() - 1;
    batches_.push_back(next_);
    next_.follows_launch.reset();
    return thread - next_.first_thread;
  }

  text_buffer text_;
  std::vector<record_batch> batches_;
  std::vector<size_t> offsets_{0};
  record_batch next_;
  lane_mask free_lanes_ = 0;  // that can still join the last batch
};

// Adds more records to a list. It is work that has been put off, and can run on any thread.
using late_records = std::function<void(record_list&)>;

}  // namespace devprint
