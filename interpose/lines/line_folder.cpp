#include "lines/line_folder.hpp"

namespace devprint {

line_folder::likeness::likeness(const line& of)
    : text(of.text),
      launch(of.from.known_launch()),
      device(of.from.device),
      which(of.from.which),
      level(of.from.level) {}

size_t line_folder::likeness_hash::operator()(const likeness& of) const {
  return std::hash<std::string_view>()(of.text) + of.launch * 0x9E3779B9;
}

void line_folder::add(const line& next) {
  if (next.continued || !next.ended) {
    release();
    return write_(next);
  }
  ++arrivals_;
  const likeness wanted(next);
  if (const auto found = places_.find(wanted); found != places_.end()) {
    line& earlier = lines_[found->second];
    if (earlier.count++ == 0) earlier.from = next.from;
    earlier.from.keep_shared(next.from);
    return;
  }

  auto* const copy = static_cast<char*>(text_.allocate(next.text.size() + 1, 1));
  lines_.push_back(next);
  lines_.back().text = {copy, next.text.copy(copy, next.text.size())};
  places_.emplace(likeness(lines_.back()), lines_.size() - 1);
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
  // Clearing takes time for each bucket, and most releases are of a few lines.
  lines_.size() == most_lines ? places_.clear() : decltype(places_)().swap(places_);
  lines_.clear();
  text_.release();
  text_size_ = shown_ = arrivals_ = 0;
  beats_ = beats_with_news_ = 0;
}

}  // namespace devprint
