#include "assemble/line_joiner.hpp"

#include <array>
#include <utility>

#include "support/put.hpp"

namespace devprint {
namespace {

// Lines are joined this much at a time, and a longer one goes on in parts.
constexpr size_t longest_join = 4 << 20;

// Calls use(piece) for a group's pieces from a position on.
template <class Use>
void for_each_piece(const group_text& group, uint64_t position, Use use) {
  held_text::reader pieces(group.text);
  for (piece next; pieces.next(next);) {
    if (next.position >= position) use(next);
  }
}

origin origin_of(const group_text& group, const piece& call) {
  origin from = group.from;
  from.site = call.site;
  return from;
}

}  // namespace

lane_mask line_joiner::write(const group_text& group, const piece& current, lane_mask lanes) {
  const lane_mask whole =
      current.position < group.cut ? 0 : lanes & group.has_several_calls & ~group.is_shared;
  for (lane_mask left = lanes; left != 0;) {
    const lane_mask calls = left & lanes_below(left & whole);
    if (calls != 0) write_calls(group, current, calls);
    left &= ~calls;
    const lane_mask lines = left & lanes_below(left & ~whole);
    if (lines != 0) write_lines(group, current, lines);
    left &= ~lines;
  }
  return whole | (lanes & ~group.has_several_calls);
}

void line_joiner::write_calls(const group_text& group, const piece& calls, lane_mask lanes) {
  output_.set_origin(origin_of(group, calls));
  text_buffer& text = output_.text();
  calls.for_each(lanes, [&](uint32_t lane, std::string_view call) {
    if (call.empty()) return;
    put(extend(text, call.size()), call);
    output_.add_record(group.first_thread + lane, text.size());
  });
  make_room_();
}

// The pieces are read in order, and each lane's part is put at the end of its line.
void line_joiner::write_lines(const group_text& group, const piece& first, lane_mask lanes) {
  std::array<size_t, most_lanes> sizes{};
  for_each_piece(group, first.position, [&](const piece& each) {
    each.for_each(lanes, [&](uint32_t lane, std::string_view call) { sizes[lane] += call.size(); });
  });
  while (lanes != 0) {
    if (const uint32_t lane = lowest_lane(lanes); sizes[lane] > longest_join) {
      for_each_piece(group, first.position,
                     [&](const piece& each) { write_calls(group, each, only_lane(lane)); });
      lanes &= ~only_lane(lane);
      continue;
    }
    output_.set_origin(origin_of(group, first));
    const size_t start = output_.text().size();
    size_t end = start;
    lane_mask chosen = 0;
    std::array<size_t, most_lanes> ends;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (; lanes != 0 && end - start + sizes[lowest_lane(lanes)] <= longest_join;
         lanes &= lanes - 1) {
      const uint32_t lane = lowest_lane(lanes);
      chosen |= only_lane(lane);
      ends[lane] = std::exchange(end, end + sizes[lane]);
    }
    output_.text().resize(end);
    char* const text = output_.text().data();
    for_each_piece(group, first.position, [&](const piece& each) {
      each.for_each(chosen, [&](uint32_t lane, std::string_view call) {
        put(text + std::exchange(ends[lane], ends[lane] + call.size()), call);
      });
    });
    for_each_lane(chosen, [&](uint32_t lane) {
      if (sizes[lane] != 0) output_.add_record(group.first_thread + lane, ends[lane]);
    });
    make_room_();
  }
}

}  // namespace devprint
