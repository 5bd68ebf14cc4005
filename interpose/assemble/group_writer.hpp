// Turns line groups that have been judged back into records. A whole line becomes one record, in
// the place of its first call, and the calls of a shared line keep their own places.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "assemble/line_group.hpp"

namespace devprint {

// Not thread-safe.
class group_writer {
 public:
  // It takes the records, and leaves the list empty.
  using receiver = std::function<void(record_list&)>;

  explicit group_writer(receiver receive) : receive_(std::move(receive)) {}

  // Writes some of a group's lines, as far as it can without passing groups that began later. They
  // must be added in the order they began, and stay as they are until their text is all written.
  void add(std::shared_ptr<const line_group> group, lane_mask lanes);

  // Writes the calls that came before `position`.
  void write_until(uint64_t position);

  // Passes on what has been written.
  void flush();

 private:
  struct cursor {
    std::shared_ptr<const line_group> group;
    lane_mask lanes;  // that have text left
    held_text::reader pieces;
    piece current;
    lane_mask pending = 0;  // in the current piece

    bool advance();
  };

  static bool comes_later(const cursor& one, const cursor& other);
  void write_pending(cursor& from, lane_mask lanes);
  void write_calls(const line_group& group, const piece& calls, lane_mask lanes);
  void write_lines(const line_group& group, const piece& first, lane_mask lanes);
  void flush_if_full();

  receiver receive_;
  std::vector<cursor> cursors_;  // a heap, by their next call
  record_list output_;
};

}  // namespace devprint
