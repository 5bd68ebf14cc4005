// Turns the pieces of a line group into records.
#pragma once

#include <functional>

#include "assemble/line_group.hpp"

namespace devprint {

class line_joiner {
 public:
  // `make_room` is called now and then, and may empty `output`.
  line_joiner(record_list& output, std::function<void()> make_room)
      : output_(output), make_room_(std::move(make_room)) {}

  // Writes what some lanes have in the place of one piece: a whole line that begins there as one
  // record, and any other call as it is. Returns the lanes that have nothing more to write.
  lane_mask write(const group_text& group, const piece& current, lane_mask lanes);

 private:
  void write_calls(const group_text& group, const piece& calls, lane_mask lanes);
  void write_lines(const group_text& group, const piece& first, lane_mask lanes);

  record_list& output_;
  std::function<void()> make_room_;
};

}  // namespace devprint
