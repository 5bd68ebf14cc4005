#include "assemble/group_writer.hpp"

#include <array>
#include <utility>

#include "support/put.hpp"

namespace devprint {
namespace {

constexpr size_t write_size = 256 << 10;
// Lines are joined this much at a time, and a longer one goes on in parts.
constexpr size_t longest_join = 4 << 20;

// Calls use(piece) for a group's pieces from a position on.
template <class Use>
void for_each_piece(const line_group& group, uint64_t position, Use use) {
  held_text::reader pieces(group.text);
  for (piece next; pieces.next(next);) {
    if (next.position >= position) use(next);
  }
}

origin origin_of(const line_group& group, const piece& call) {
  origin from = group.from;
  from.site = call.site;
  return from;
}

}  // namespace

bool group_writer::cursor::advance() {
  while (pending == 0) {
    if (lanes == 0 || !pieces.next(current)) return false;
    pending = current.lanes & lanes;
  }
  return true;
}

bool group_writer::comes_later(const cursor& one, const cursor& other) {
  return std::pair(one.current.position, lowest_lane(one.pending)) >
         std::pair(other.current.position, lowest_lane(other.pending));
}

void group_writer::add(std::shared_ptr<const line_group> group, lane_mask lanes) {
  write_until(group->first);
  const held_text& text = group->text;
  cursor added{std::move(group), lanes, held_text::reader(text), {}};
  if (!added.advance()) return;
  if (cursors_.empty()) {
    write_pending(added, added.pending);
    if (!added.advance()) return;
  }
  cursors_.push_back(std::move(added));
  std::ranges::push_heap(cursors_, comes_later);
}

void group_writer::write_until(uint64_t position) {
  while (!cursors_.empty() && cursors_.front().current.position < position) {
    std::ranges::pop_heap(cursors_, comes_later);
    cursor next = std::move(cursors_.back());
    cursors_.pop_back();
    // The lanes of one batch can be in several groups.
    const bool shares_batch =
        !cursors_.empty() && cursors_.front().current.position == next.current.position;
    write_pending(next, next.pending & lanes_below(shares_batch ? cursors_.front().pending : 0));
    if (!next.advance()) continue;
    cursors_.push_back(std::move(next));
    std::ranges::push_heap(cursors_, comes_later);
  }
}

void group_writer::write_pending(cursor& from, lane_mask lanes) {
  const line_group& group = *from.group;
  const lane_mask whole =
      from.current.position < group.cut ? 0 : lanes & group.has_several_calls & ~group.is_shared;
  from.pending &= ~lanes;
  from.lanes &= ~whole & (group.has_several_calls | ~lanes);
  while (lanes != 0) {
    const lane_mask calls = lanes & lanes_below(lanes & whole);
    if (calls != 0) write_calls(group, from.current, calls);
    lanes &= ~calls;
    const lane_mask lines = lanes & lanes_below(lanes & ~whole);
    if (lines != 0) write_lines(group, from.current, lines);
    lanes &= ~lines;
  }
}

void group_writer::write_calls(const line_group& group, const piece& calls, lane_mask lanes) {
  output_.set_origin(origin_of(group, calls));
  text_buffer& text = output_.text();
  size_t end = text.size();
  if (lanes == calls.lanes) append(text, calls.text);
  calls.for_each([&](uint32_t lane, std::string_view call) {
    if ((lanes & only_lane(lane)) == 0 || call.empty()) return;
    if (lanes != calls.lanes) append(text, call);
    output_.add_record(group.first_thread + lane, end += call.size());
  });
  flush_if_full();
}

// The pieces are read in order, and each lane's part is put at the end of its line.
void group_writer::write_lines(const line_group& group, const piece& first, lane_mask lanes) {
  std::array<size_t, most_lanes> sizes{};
  for_each_piece(group, first.position, [&](const piece& each) {
    each.for_each([&](uint32_t lane, std::string_view call) { sizes[lane] += call.size(); });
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
      each.for_each([&](uint32_t lane, std::string_view call) {
        if ((chosen & only_lane(lane)) == 0) return;
        put(text + ends[lane], call);
        ends[lane] += call.size();
      });
    });
    for_each_lane(chosen, [&](uint32_t lane) {
      if (sizes[lane] != 0) output_.add_record(group.first_thread + lane, ends[lane]);
    });
    flush_if_full();
  }
}

// Prefers to stop at a line's end, so that other writers to the same file cannot split a line.
void group_writer::flush_if_full() {
  const size_t size = output_.text().size();
  if (size >= write_size && (output_.all_text().ends_with('\n') || size >= 4 * write_size)) flush();
}

void group_writer::flush() {
  if (!output_.empty()) receive_(output_);
}

}  // namespace devprint
