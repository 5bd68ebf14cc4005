// The stage between the assembler and the sinks, where options act on lines:
//
//   split ─┬─ fold (--dedupe) ─ limit (--max-lines) ─ encode (--prefix, --format) ─ a sink
//   (--output)
//          └─ a sink that has diverted them
//
// With none of those, text goes to the process's streams as it came.
#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "lines/line_encoder.hpp"
#include "lines/line_folder.hpp"
#include "sinks/file_sink.hpp"

namespace devprint {

// Whether any option needs text to be split into lines.
bool acts_on_lines(const options& chosen);

// Not thread-safe. Text that a call releases has been written when it returns.
class presenter {
 public:
  static constexpr std::chrono::milliseconds beat_length{10};

  // `streams` stands for stdout and stderr.
  explicit presenter(sink& streams) : streams_(streams) {}
  presenter(const presenter&) = delete;
  presenter& operator=(const presenter&) = delete;

  // Finishes under the old options first. The count for --max-lines starts again.
  void configure(const options& chosen);
  // Sends the lines of both streams to `other` as they are, or ends that if it is null.
  void divert_lines(sink* other);

  // `encoded` may hold what a line_encoder makes of the records, if they are whole lines for one
  // stream. It spares the work unless a line is open.
  void write(const record_list& records, std::string_view encoded = {});
  // Whether that is of any use now.
  [[nodiscard]] bool takes_encoded_lines() const;
  void write(std::string_view text, const origin& from);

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

  [[nodiscard]] bool holds_text() const {
    return states_[0].splitter.holds_text() || states_[1].splitter.holds_text() ||
           folder_.holds_text();
  }

 private:
  struct stream_state {
    line_splitter splitter;
    int open_beats = 0;
    bool is_held_back = false;  // its latest line
  };

  struct target {
    sink* receiver = nullptr;
    stream which = stream::out;

    bool operator==(const target&) const = default;
  };

  [[nodiscard]] bool splits() const { return encoder_ || diverted_ != nullptr; }
  stream_state& state_of(stream which) { return states_[static_cast<size_t>(which)]; }
  target target_of(stream which);
  void write_runtime_message(std::string_view text, const origin& from);
  void take(const line& next);
  void limit(const line& next);
  void encode(const line& next, target to);
  void flush();

  sink& streams_;
  sink* diverted_ = nullptr;
  std::optional<file_sink> files_;
  options options_;
  std::array<stream_state, 2> states_{};
  line_folder folder_{std::bind_front(&presenter::limit, this)};
  std::optional<line_encoder> encoder_;
  uint64_t shown_ = 0;
  uint64_t held_back_ = 0;

  // The lines that are on their way to one sink.
  target target_;
  bool keeps_origins_ = false;
  text_buffer text_;
  std::vector<origin_run> origins_;
};

}  // namespace devprint
