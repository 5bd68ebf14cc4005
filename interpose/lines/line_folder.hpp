// --dedupe: folds a launch's equal lines into one with a count.
#pragma once

#include <tsl/robin_map.h>

#include <memory_resource>
#include <vector>

#include "lines/line_splitter.hpp"

namespace devprint {

// Lines keep the order in which they first came, and the counts of a line's appearances add up to
// how often it was printed. Not thread-safe.
class line_folder {
 public:
  // A new line waits this many beats for its repeats. Beats in a flood do not count, just as time
  // in a ring's backlog does not.
  static constexpr int beats_to_show = 3;
  static constexpr size_t flood_lines_per_beat = 1000;
  // Repeats of a line that has been shown are no news, and wait this long.
  static constexpr int beats_to_forget = 100;
  static constexpr size_t most_lines = 1 << 16;
  static constexpr size_t most_text = 8 << 20;

  explicit line_folder(line_function write) : write_(std::move(write)) {}

  void add(const line& next);
  void beat();
  // Writes all that is waiting, and forgets it.
  void release();

  [[nodiscard]] bool holds_text() const { return !lines_.empty(); }

 private:
  // What a line has in common with its repeats.
  struct likeness {
    std::string_view text;
    uint64_t launch;
    int32_t device;
    stream which;
    wire::level level;

    explicit likeness(const line& of);
    bool operator==(const likeness&) const = default;
  };
  struct likeness_hash {
    size_t operator()(const likeness& of) const;
  };

  void show_new_lines();

  line_function write_;
  std::vector<line> lines_;                                 // each counts what has not been written
  tsl::robin_map<likeness, size_t, likeness_hash> places_;  // in `lines_`
  std::pmr::monotonic_buffer_resource text_{std::pmr::new_delete_resource()};
  size_t text_size_ = 0;
  size_t shown_ = 0;
  size_t arrivals_ = 0;  // since the last beat
  int beats_ = 0;
  int beats_with_news_ = 0;
};

}  // namespace devprint
