#include "core/context_launches.hpp"

#include <devprint/wire.hpp>

#include <algorithm>
#include <utility>

namespace devprint {
namespace {

constexpr size_t most_seen = 1024;

}  // namespace

bool context_launches::is_finished(const entry& launch) const {
  return launch.submitted < finished_before_ ||
         (launch.on != nullptr && launch.submitted < launch.on->finished_before);
}

void context_launches::begin(ticket launch, stream_order::queue_pointer on,
                             const launch_traits& traits) {
  if (launches_.size() >= compaction_size_) compact();
  if (!launches_.empty() && launches_.back().submitted == not_yet) is_in_order_ = false;
  launches_.push_back({launch, not_yet, std::move(on), traits, highest_grid_ + 1});
}

const stream_order::queue_pointer* context_launches::end(ticket launch, ticket now,
                                                         bool was_submitted) {
  const auto found = std::ranges::find(launches_.rbegin(), launches_.rend(), launch, &entry::id);
  if (found == launches_.rend()) return nullptr;  // its context has gone
  if (!was_submitted) {
    launches_.erase(std::next(found).base());
    return nullptr;
  }
  found->submitted = now;
  if (found->traits.shape) highest_grid_ = std::max(highest_grid_, found->lowest_grid);
  return &found->on;
}

void context_launches::retire() {
  while (known_finished_ < launches_.size() && is_finished(launches_[known_finished_]))
    ++known_finished_;
  if (known_finished_ < launches_.size()) return;
  launches_.clear();
  seen_.clear();
  known_finished_ = 0;
  retired_up_to_ = highest_grid_;
  compaction_size_ = least_compaction_size;
  is_in_order_ = true;
}

// Bounds the list of a program that always has some launch running. The older launches of a stream
// merge into one, which stands for any grid.
void context_launches::compact() {
  const size_t recent = launches_.size() - least_compaction_size / 4;
  std::vector<entry> kept;
  tsl::robin_map<const void*, size_t> merged;
  for (size_t at = 0; at < launches_.size(); ++at) {
    entry& each = launches_[at];
    if (is_finished(each)) continue;
    if (at < recent && each.submitted != not_yet) {
      if (each.on != nullptr && !each.on->is_listed) each.on = nullptr;
      const auto [place, is_first] = merged.try_emplace(each.on.get(), kept.size());
      if (!is_first) {
        entry& earlier = kept[place->second];
        earlier.submitted = std::max(earlier.submitted, each.submitted);
        earlier.traits.is_serial = earlier.traits.is_serial && each.traits.is_serial;
        if (earlier.traits.shape != each.traits.shape) earlier.traits.shape.reset();
        continue;
      }
    }
    kept.push_back(std::move(each));
  }
  launches_ = std::move(kept);
  known_finished_ = 0;
  compaction_size_ = std::max(least_compaction_size, 4 * launches_.size());
  is_in_order_ = false;
}

// Two grids cannot overlap if all the launches that they can be are serial, and on one stream.
bool context_launches::must_follow(const grid& earlier, const grid& later) const {
  const stream_order::queue* only = nullptr;
  for (const entry& each : std::span(launches_).subspan(known_finished_)) {
    if ((!each.could_be(earlier) && !each.could_be(later)) || is_finished(each)) continue;
    if (!each.traits.is_serial || each.on == nullptr || (only != nullptr && only != each.on.get()))
      return false;
    only = each.on.get();
  }
  return only != nullptr;
}

std::optional<uint64_t> context_launches::note_grid(uint64_t id, std::optional<uint32_t> shape) {
  if (shape && (id & wire::child_grid) != 0) return std::nullopt;
  const grid seen{id, shape};
  const auto place = std::ranges::lower_bound(seen_, id, {}, &grid::id);
  if (shape && (place == seen_.end() || place->id != id)) {
    seen_.insert(place, seen);
    highest_grid_ = std::max(highest_grid_, id);
    if (seen_.size() > most_seen) {
      seen_.erase(seen_.begin(), seen_.begin() + most_seen / 2);
      is_in_order_ = false;
    }
  }
  const std::optional<grid> earlier = std::exchange(latest_, seen);
  if (!earlier || earlier->id == id || !must_follow(*earlier, seen)) return std::nullopt;
  return earlier->id;
}

// The grids before it take the earliest launches that fit, and those after it the latest. If they
// do not match up, as when a graph has printed, it can be any.
std::span<const context_launches::entry> context_launches::candidates_for(size_t index) const {
  if (!is_in_order_ ||
      std::ranges::any_of(launches_, [](const entry& each) { return !each.traits.shape; }))
    return launches_;
  const auto fits = [&](size_t at, const grid& seen) {
    return launches_[at].could_be(seen) && launches_[at].lowest_grid <= seen.id;
  };
  size_t first = 0;
  for (size_t each = 0, at = 0; each < seen_.size(); ++each, ++at) {
    while (at < launches_.size() && !fits(at, seen_[each])) ++at;
    if (at == launches_.size()) return launches_;
    if (each == index) first = at;
  }
  size_t last = launches_.size();
  for (size_t each = seen_.size(); each-- > index;) {
    do --last;
    while (!fits(last, seen_[each]));
  }
  return std::span(launches_).first(last + 1).subspan(first);
}

bool context_launches::has_finished(uint64_t id) const {
  const auto place = std::ranges::lower_bound(seen_, id, {}, &grid::id);
  if (place == seen_.end() || place->id != id) {
    // It was seen before these launches began, or nothing is known of it.
    return std::ranges::all_of(launches_, [&](const entry& each) {
      return is_finished(each) || (each.traits.shape && id <= retired_up_to_);
    });
  }
  return std::ranges::all_of(
      candidates_for(static_cast<size_t>(place - seen_.begin())),
      [&](const entry& each) { return is_finished(each) || !each.could_be(*place); });
}

}  // namespace devprint
