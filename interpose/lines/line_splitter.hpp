// Makes lines of records: it cuts one that has several, and joins the parts of a shared one.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "core/record.hpp"

namespace devprint {

struct line {
  std::string_view text;   // without its newline; valid only during the call that passes it
  origin from{};           // what its parts have in common
  bool continued = false;  // its beginning has been passed already, as a line that had not ended
  bool ended = true;       // by a newline
  uint64_t count = 1;      // how many equal lines it stands for
};

using line_function = std::function<void(const line&)>;

// For one stream. A line that arrives in one piece is not copied. Not thread-safe.
class line_splitter {
 public:
  // An open line is passed on once it is this long.
  static constexpr size_t default_longest = 16 << 20;

  line_splitter() = default;
  explicit line_splitter(size_t longest) : longest_(longest) {}

  // Calls use(line) for each line that `text` ends.
  template <class Use>
  void feed(std::string_view text, const origin& from, Use&& use) {
    while (!text.empty()) {
      const size_t newline = text.find('\n');
      if (newline == std::string_view::npos) {
        hold(text, from);
        if (open_.size() >= longest_) pass_open(false, use);
        return;
      }
      if (open_.empty()) {
        use(line{text.substr(0, newline), from, std::exchange(continued_, false)});
      } else {
        // A thread that only supplies the newline, as with "\nvalue %d", has no part in the line.
        if (newline != 0) hold(text.substr(0, newline), from);
        pass_open(true, use);
      }
      text.remove_prefix(newline + 1);
    }
  }

  // Passes on the open line, if there is one.
  template <class Use>
  void flush(Use&& use) {
    if (holds_text()) pass_open(false, use);
  }

  // What follows begins a line, though the last one that was passed on had no newline.
  void restart() { continued_ = false; }

  [[nodiscard]] bool holds_text() const { return !open_.empty(); }
  [[nodiscard]] bool has_passed_open_line() const { return continued_; }

 private:
  void hold(std::string_view part, const origin& from) {
    if (open_.empty()) from_ = from;
    from_.keep_shared(from);
    open_ += part;
  }

  template <class Use>
  void pass_open(bool ended, Use& use) {
    use(line{open_, from_, std::exchange(continued_, !ended), ended});
    open_.clear();
  }

  size_t longest_ = default_longest;
  std::string open_;
  origin from_;
  bool continued_ = false;
};

}  // namespace devprint
