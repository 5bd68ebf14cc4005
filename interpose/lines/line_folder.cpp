#include "lines/line_folder.hpp"

namespace devprint {
namespace {

constexpr size_t slot_count = 2 * line_folder::most_lines;

bool are_repeats(const line& one, const line& other) {
  return one.from.launch == other.from.launch && one.from.device == other.from.device &&
         one.which == other.which && one.from.level == other.from.level && one.text == other.text;
}

}  // namespace

void line_folder::add(const line& next) {
  if (next.continued || !next.ended) {
    release();
    return write_(next);
  }
  ++arrivals_;
  slots_.resize(slot_count);
  const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(next.text) +
                                          next.from.launch * 0x9E3779B9);
  uint32_t at = hash % slot_count;
  for (; slots_[at].position != 0; at = (at + 1) % slot_count) {
    if (slots_[at].hash != hash) continue;
    line& earlier = lines_[slots_[at].position - 1];
    if (!are_repeats(earlier, next)) continue;
    if (earlier.count++ == 0) earlier.from = next.from;
    earlier.from.keep_shared(next.from);
    return;
  }

  auto* const copy = static_cast<char*>(text_.allocate(next.text.size() + 1, 1));
  lines_.push_back(next);
  lines_.back().text = {copy, next.text.copy(copy, next.text.size())};
  slots_[at] = {hash, static_cast<uint32_t>(lines_.size())};
  used_slots_.push_back(at);
  text_size_ += next.text.size();
  if (lines_.size() == most_lines || text_size_ >= most_text) release();
}

void line_folder::beat() {
  if (!holds_text()) return;
  const bool is_flood = std::exchange(arrivals_, 0) > flood_lines_per_beat;
  if (++beats_ >= beats_to_forget) return release();
  if (shown_ < lines_.size() && !is_flood && ++beats_with_news_ >= beats_to_show) show_new_lines();
}

void line_folder::show_new_lines() {
  for (; shown_ < lines_.size(); ++shown_) {
    write_(lines_[shown_]);
    lines_[shown_].count = 0;
  }
  beats_with_news_ = 0;
}

void line_folder::release() {
  for (const line& each : lines_) {
    if (each.count != 0) write_(each);
  }
  for (const uint32_t at : used_slots_) slots_[at] = {};
  used_slots_.clear();
  lines_.clear();
  text_.release();
  text_size_ = shown_ = arrivals_ = 0;
  beats_ = beats_with_news_ = 0;
}

}  // namespace devprint
