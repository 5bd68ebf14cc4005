// Puts the text of line groups that have been judged in its order. A whole line takes the place of
// its first call, and the calls of a shared line keep their own places.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "assemble/line_joiner.hpp"

namespace devprint {

// Not thread-safe.
class group_writer {
 public:
  // It takes the records, and leaves the list empty. Any late ones follow them.
  using receiver = std::function<void(record_list&, late_records)>;

  explicit group_writer(receiver receive) : receive_(std::move(receive)) {}

  // Writes some of a group's lines, as far as it can without passing groups that began later. They
  // must be added in the order they began, and stay as they are until their text is all written.
  void add(std::shared_ptr<line_group> group, lane_mask lanes);

  // Writes the calls that came before `position`.
  void write_until(uint64_t position);

  // Passes on what has been written.
  void flush();

 private:
  struct chosen_lines {
    group_text group;
    lane_mask lanes;
  };
  struct cursor {
    std::shared_ptr<const line_group> group;
    lane_mask lanes;  // that have text left
    held_text::reader pieces;
    piece current;
    lane_mask pending = 0;  // in the current piece

    bool advance();
  };

  static bool comes_later(const cursor& one, const cursor& other);
  static void join(std::span<const chosen_lines> all, record_list& output);
  void join_now();
  void write(cursor& from, lane_mask lanes);
  void flush_if_full();

  receiver receive_;
  std::vector<cursor> cursors_;  // a heap, by their next call
  record_list output_;
  line_joiner joiner_{output_, [this] { flush_if_full(); }};
  // These follow `output_`. Joining is most of the work, so other threads are left to do it.
  std::vector<chosen_lines> unjoined_;
  size_t unjoined_size_ = 0;
};

}  // namespace devprint
