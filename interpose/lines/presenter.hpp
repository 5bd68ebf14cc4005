// The stage between the assembler and the sinks, where options act on lines:
//
//   split ─┬─ fold (--dedupe) ─ limit (--max-lines) ─ write (--prefix, --format, --output)
//          └─ a function that has diverted them
//
// With none of those, text goes to the sink as it came.
#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "lines/line_folder.hpp"
#include "lines/line_splitter.hpp"
#include "lines/line_writer.hpp"
#include "options/options.hpp"

namespace devprint {

// Whether any option needs text to be split into lines.
bool acts_on_lines(const options& chosen);

// Not thread-safe. Text that a call releases has been written when it returns.
class presenter {
 public:
  static constexpr std::chrono::milliseconds beat_length{10};

  explicit presenter(sink write) : write_(std::move(write)) {}
  presenter(const presenter&) = delete;
  presenter& operator=(const presenter&) = delete;

  // Finishes under the old options first. The count for --max-lines starts again.
  void configure(const options& chosen);
  void divert_lines(line_function receive);
  // Whether Python captures stdout's text, and so wants its origins.
  void set_captured(bool captured);

  void write(stream which, std::string_view text, origin_runs origins);
  // Call it every `beat_length` while text is held.
  void beat();
  // Writes all that is held.
  void release();
  // Likewise, and says how many lines --max-lines has held back.
  void finish();
  // After a wait, the host may end a line that the device left open on their shared stream. So what
  // the device prints next counts as a new line.
  void restart_lines();
  [[nodiscard]] bool can_restart_lines() const;

  [[nodiscard]] bool needs_origins() const { return captured_ || splits(); }
  [[nodiscard]] bool holds_text() const {
    return streams_[0].splitter.holds_text() || streams_[1].splitter.holds_text() ||
           folder_.holds_text();
  }

 private:
  struct stream_state {
    line_splitter splitter;
    int open_beats = 0;
    bool is_held_back = false;  // its latest line
  };

  static std::array<stream_state, 2> new_streams() {
    return {{{line_splitter(stream::out)}, {line_splitter(stream::err)}}};
  }

  [[nodiscard]] bool splits() const { return writer_ || receive_; }
  void write_runtime_message(std::string_view text);
  void take(const line& next);
  void limit(const line& next);

  sink write_;
  line_function receive_;
  options options_;
  bool captured_ = false;
  std::array<stream_state, 2> streams_ = new_streams();
  line_folder folder_{std::bind_front(&presenter::limit, this)};
  std::optional<line_writer> writer_;
  uint64_t shown_ = 0;
  uint64_t held_back_ = 0;
};

}  // namespace devprint
