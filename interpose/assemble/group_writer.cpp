#include "assemble/group_writer.hpp"

#include <utility>

namespace devprint {
namespace {

constexpr size_t write_size = 256 << 10;
// Less is not worth another thread's while.
constexpr size_t least_late_size = 16 << 10;

// Whether all of a group's text goes in one place, and nothing will change it meanwhile.
bool can_be_joined_later(const line_group& group, lane_mask lanes) {
  return group.lines == 0 && group.cut == 0 && !group.text.has_spilled() &&
         (lanes & group.is_shared & group.has_several_calls) == 0 && group.most_text <= write_size;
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

void group_writer::add(std::shared_ptr<line_group> group, lane_mask lanes) {
  write_until(group->first);
  if (cursors_.empty() && can_be_joined_later(*group, lanes)) {
    unjoined_size_ += group->most_text + sizeof *group;
    // The group is freed here, where the next one will find its memory in the cache.
    unjoined_.reserve(write_size / sizeof *group + 1);
    unjoined_.push_back({std::move(static_cast<group_text&>(*group)), lanes});
    if (unjoined_size_ >= write_size) flush();
    return;
  }
  const held_text& text = group->text;
  cursor added{std::move(group), lanes, held_text::reader(text), {}};
  if (!added.advance()) return;
  const line_group& its = *added.group;
  if (its.is_shown && its.cut == 0 && (its.is_shared & lanes) == 0) return write(added, lanes);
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
    write(next, next.pending & lanes_below(shares_batch ? cursors_.front().pending : 0));
    if (!next.advance()) continue;
    cursors_.push_back(std::move(next));
    std::ranges::push_heap(cursors_, comes_later);
  }
}

void group_writer::write(cursor& from, lane_mask lanes) {
  join_now();
  from.pending &= ~lanes;
  from.lanes &= ~joiner_.write(*from.group, from.current, lanes);
}

void group_writer::join(std::span<const chosen_lines> all, record_list& output) {
  line_joiner joiner(output, [] {});
  for (const auto& [group, lanes] : all) {
    held_text::reader pieces(group.text);
    if (piece first; pieces.next(first)) joiner.write(group, first, lanes);
  }
}

void group_writer::join_now() {
  if (unjoined_.empty()) return;
  unjoined_size_ = 0;
  join(unjoined_, output_);
  unjoined_.clear();
}

// Prefers to stop at a line's end, so that other writers to the same file cannot split a line.
void group_writer::flush_if_full() {
  const size_t size = output_.text().size();
  if (size >= write_size && (output_.all_text().ends_with('\n') || size >= 4 * write_size)) flush();
}

void group_writer::flush() {
  if (unjoined_size_ < least_late_size) join_now();
  if (!unjoined_.empty()) {
    unjoined_size_ = 0;
    receive_(output_, [all = std::make_shared<std::vector<chosen_lines>>(
                           std::exchange(unjoined_, {}))](record_list& to) { join(*all, to); });
  } else if (!output_.empty()) {
    receive_(output_, {});
  }
}

}  // namespace devprint
