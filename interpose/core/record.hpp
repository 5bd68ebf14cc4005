// Records: the text of print calls, and where each came from.
#pragma once

#include <devprint/wire.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "host/text_buffer.hpp"

namespace devprint {

enum class stream : uint8_t { out, err };

// A group of threads that can cooperate on a line (a CUDA block, an OpenCL work-group), and the
// kind of text that they are printing.
struct block_id {
  // Set in `launch` by a source whose numbers tell blocks apart, but not launches.
  static constexpr uint64_t not_a_launch = uint64_t{1} << 62;
  // The `index` of text that no known thread printed.
  static constexpr uint64_t nobody = UINT64_MAX;
  // The `extent` where only linear indices are known. No real block has it.
  static constexpr uint32_t linear = wire::block_extent(1024, 1024, 1);

  uint64_t source = 0;  // one for each ring or runtime in the process
  uint64_t launch = 0;
  uint64_t index = 0;  // x in bits 0-31, y in 32-47, z in 48-63
  uint32_t extent = linear;
  stream which = stream::out;
  wire::level level = wire::level::none;

  bool operator==(const block_id&) const = default;
};

// Who printed some text. Any field may be unknown, and by default all are.
struct origin {
  static constexpr int32_t unknown = -1;
  using coordinates = std::array<uint32_t, 3>;

  uint64_t launch = 0;
  uint64_t block = block_id::nobody;  // as block_id::index
  int32_t device = unknown;
  int32_t thread = unknown;  // its linear index in the block
  uint32_t extent = block_id::linear;
  wire::level level = wire::level::none;

  bool operator==(const origin&) const = default;

  [[nodiscard]] bool has_block() const { return block != block_id::nobody; }
  [[nodiscard]] bool has_thread() const { return thread != unknown; }

  [[nodiscard]] coordinates block_coordinates() const {
    return {static_cast<uint32_t>(block), static_cast<uint16_t>(block >> 32),
            static_cast<uint16_t>(block >> 48)};
  }
  [[nodiscard]] coordinates thread_coordinates() const {
    const auto index = static_cast<uint32_t>(thread);
    const uint32_t width = (extent & 1023) + 1;
    const uint32_t height = (extent >> 10 & 1023) + 1;
    if (index < width || extent == block_id::linear) return {index, 0, 0};
    return {index % width, index / width % height, index / width / height};
  }

  // Forgets what `other` does not share. A thread is known only within its block and device.
  void keep_shared(const origin& other) {
    if (other.launch != launch) launch = 0;
    if (other.block != block || other.device != device) block = block_id::nobody;
    if (other.thread != thread || other.extent != extent || !has_block()) thread = unknown;
    if (other.device != device) device = unknown;
    if (other.level != level) level = wire::level::none;
  }
};

// Who printed the next `size` bytes of some text. The Python package reads this layout.
struct origin_run {
  static constexpr int32_t unknown = origin::unknown;

  uint64_t size = 0;
  origin from{};
};
static_assert(sizeof(origin_run) == 40);

// Empty unless origins are being tracked.
using origin_runs = std::span<const origin_run>;

using sink = std::function<void(stream, std::string_view, origin_runs)>;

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
