// The stage between the assembler and the sinks.
#pragma once

#include <array>
#include <chrono>

#include "output/line_splitter.hpp"

namespace devprint {

// Not thread-safe.
class presenter {
 public:
  static constexpr std::chrono::milliseconds beat_length{10};

  explicit presenter(sink write) : write_(std::move(write)) {}

  void divert_lines(line_function receive);
  // Whether the sink wants origins.
  void set_captured(bool captured) { captured_ = captured; }

  void write(stream which, std::string_view text, origin_runs origins);
  // Call it every `beat_length` while text is held.
  void beat();
  void release();

  [[nodiscard]] bool needs_origins() const { return captured_ || receive_; }
  [[nodiscard]] bool holds_text() const {
    return splitters_[0].holds_text() || splitters_[1].holds_text();
  }

 private:
  sink write_;
  line_function receive_;
  bool captured_ = false;
  std::array<line_splitter, 2> splitters_{line_splitter(stream::out), line_splitter(stream::err)};
  int open_beats_ = 0;
};

}  // namespace devprint
