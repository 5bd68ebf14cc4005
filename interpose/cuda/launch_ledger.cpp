#include "cuda/launch_ledger.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace devprint::cuda {

launch_state verdict::state_of(uint64_t grid) const {
  if (all_finished_up_to_)
    return grid <= *all_finished_up_to_ ? launch_state::finished : launch_state::running;
  const auto found = states_.find(grid);
  return found != states_.end() ? found->second : launch_state::unknown;
}

void launch_ledger::clock::include(mark added) {
  const auto found = std::ranges::find(marks, added.lane, &mark::lane);
  if (found == marks.end()) return marks.push_back(added);
  found->launch = std::max(found->launch, added.launch);
}

void launch_ledger::clock::include(const clock& other) {
  for (const mark each : other.marks) include(each);
}

bool launch_ledger::launch::could_be(const grid_census::grid& grid) const {
  return !shape || *shape == grid.shape;
}

launch_ledger::stream_state& launch_ledger::enqueue_on(const stream_id& stream) {
  auto found = std::ranges::find(streams_, stream, &stream_state::id);
  if (found == streams_.end()) found = streams_.insert(found, {stream, ++lanes_, {}});
  for (const stream_state& other : streams_) {
    const bool implicit = other.id.context == stream.context && other.id.kind != stream.kind &&
                          std::max(other.id.kind, stream.kind) == stream_id::sort::blocking;
    if (implicit) found->after.include(other.after);
  }
  return *found;
}

launch_ledger::ticket launch_ledger::begin_launch(const stream_id& stream,
                                                  std::optional<uint32_t> shape) {
  if (launches_.size() >= compaction_size_) compact();
  if (!launches_.empty() && launches_.back().submitted == not_yet) in_driver_order_ = false;
  launches_.push_back(
      {.id = ++time_, .submitted = not_yet, .context = stream.context, .lane = 0, .shape = shape});
  return time_;
}

void launch_ledger::end_launch(ticket launch_id, const stream_id& stream, bool submitted) {
  const auto found =
      std::ranges::find(launches_.rbegin(), launches_.rend(), launch_id, &launch::id);
  if (found == launches_.rend()) return;  // its context has gone
  if (!submitted) {
    launches_.erase(std::next(found).base());
    return;
  }
  stream_state& queue = enqueue_on(stream);
  found->submitted = ++time_;
  found->lane = queue.lane;
  if (found->shape) found->lowest_grid = ++grid_counts_[stream.context];
  queue.after.include({queue.lane, time_});
}

void launch_ledger::record_event(const void* event, const stream_id& stream) {
  if (!empty()) events_[event] = enqueue_on(stream).after;
}

void launch_ledger::wait_for_event(const stream_id& stream, const void* event) {
  if (const auto found = events_.find(event); found != events_.end())
    enqueue_on(stream).after.include(found->second);
}

// The legacy stream still waits for a destroyed stream's work, so it inherits the clock now.
void launch_ledger::forget_stream(const void* handle) {
  const auto has_handle = [&](const stream_state& each) { return each.id.handle == handle; };
  const auto found = std::ranges::find_if(streams_, has_handle);
  if (found == streams_.end()) return;
  if (found->id.kind == stream_id::sort::blocking) {
    const stream_state gone = std::move(*found);  // adding a stream may move the others
    enqueue_on({gone.id.context, this, stream_id::sort::blocking}).after.include(gone.after);
  }
  std::erase_if(streams_, has_handle);
}

void launch_ledger::forget_context(CUcontext context) {
  std::erase_if(launches_, [&](const launch& each) { return each.context == context; });
  std::erase_if(streams_, [&](const stream_state& each) { return each.id.context == context; });
  grid_counts_.erase(context);
}

void launch_ledger::prove(launch& finished) {
  finished.proved = std::min(finished.proved, ++time_);
}

void launch_ledger::finish(const clock& covered, ticket before) {
  for (launch& each : launches_) {
    const auto mark = std::ranges::find(covered.marks, each.lane, &clock::mark::lane);
    if (mark != covered.marks.end() && each.submitted <= std::min(mark->launch, before))
      prove(each);
  }
}

void launch_ledger::stream_finished(const stream_id& stream, ticket before) {
  if (empty()) return;
  if (stream.kind == stream_id::sort::legacy) return finish(enqueue_on(stream).after, before);
  // Waiting for any other stream adds nothing to it, and so does not wait for the legacy one.
  const auto found = std::ranges::find(streams_, stream, &stream_state::id);
  if (found != streams_.end()) finish(found->after, before);
}

void launch_ledger::event_finished(const void* event, ticket before) {
  if (const auto found = events_.find(event); found != events_.end()) finish(found->second, before);
}

void launch_ledger::context_finished(CUcontext context, ticket before) {
  for (launch& each : launches_) {
    if (each.context == context && each.submitted <= before) prove(each);
  }
  // Its streams may have waited for events of other contexts. A green one has only its streams.
  for (const stream_state& each : streams_) {
    if (each.id.context == context || each.id.green == context) finish(each.after, before);
  }
}

bool launch_ledger::has_finished(CUcontext context) const {
  return std::ranges::any_of(launches_, [&](const launch& each) {
    return each.context == context && each.proved != not_yet;
  });
}

bool launch_ledger::has_unfinished(CUcontext context, ticket as_of) const {
  return std::ranges::any_of(launches_, [&](const launch& each) {
    return each.context == context && each.proved > as_of;
  });
}

// The driver does not tell the host a launch's grid id. But a grid reports its shape, and ids rise
// by at least one with each launch, which leaves each grid a short range of launches that it can
// be.
// Empty if they do not match up, as when a graph or a kernel has launched grids.
std::vector<std::span<const launch_ledger::launch>> launch_ledger::match_in_order(
    std::span<const launch> launches, const grid_census& seen) {
  if (std::ranges::any_of(launches, [](const launch& each) { return !each.shape; })) return {};
  const auto fits = [&](size_t at, size_t grid) {
    return launches[at].could_be(seen.grids[grid]) &&
           launches[at].lowest_grid <= seen.grids[grid].id;
  };
  // Each grid as early as possible, and then each as late as possible.
  std::vector<size_t> first(seen.grids.size());
  for (size_t grid = 0, at = 0; grid < first.size(); first[grid++] = at++) {
    while (at < launches.size() && !fits(at, grid)) ++at;
    if (at == launches.size()) return {};
  }
  std::vector<std::span<const launch>> ranges(first.size());
  for (size_t grid = first.size(), end = launches.size(); grid > 0; --grid, --end) {
    while (!fits(end - 1, grid - 1)) --end;
    ranges[grid - 1] = launches.first(end).subspan(first[grid - 1]);
  }
  return ranges;
}

verdict launch_ledger::judge(CUcontext context, const grid_census& seen, ticket as_of) const {
  verdict result;
  if (!has_unfinished(context, as_of)) {
    result.all_finished_up_to_ = seen.grids.empty() ? 0 : seen.grids.back().id;
    return result;
  }
  std::vector<launch> mine;
  std::ranges::copy_if(launches_, std::back_inserter(mine),
                       [&](const launch& each) { return each.context == context; });

  const bool ordered = in_driver_order_ && seen.complete;
  const auto ranges = ordered ? match_in_order(mine, seen) : std::vector<std::span<const launch>>();
  for (size_t grid = 0; grid < seen.grids.size(); ++grid) {
    bool may_be_finished = false;
    bool may_be_running = false;
    for (const launch& each : ranges.empty() ? mine : ranges[grid]) {
      if (each.could_be(seen.grids[grid]))
        (each.proved <= as_of ? may_be_finished : may_be_running) = true;
    }
    if (may_be_finished != may_be_running) {
      result.states_[seen.grids[grid].id] =
          may_be_finished ? launch_state::finished : launch_state::running;
    }
  }
  return result;
}

void launch_ledger::retire(CUcontext context, grid_census& seen, ticket as_of) {
  if (has_unfinished(context, as_of)) return;
  if (!seen.grids.empty())
    grid_counts_[context] = std::max<uint64_t>(grid_counts_[context], seen.grids.back().id);
  seen.grids.clear();
  seen.complete = true;
  std::erase_if(launches_, [&](const launch& each) { return each.context == context; });
  if (!empty()) return;
  streams_.clear();
  if (!events_.empty()) events_.clear();
  in_driver_order_ = true;
  compaction_size_ = min_compaction_size;
}

// Bounds the ledger of a program that always has some launch running. The older launches of a
// stream merge into the last of them, which then stands for any grid.
void launch_ledger::compact() {
  const auto is_live = [&](uint64_t lane) {
    return std::ranges::count(streams_, lane, &stream_state::lane) != 0;
  };
  const size_t recent = launches_.size() - min_compaction_size / 4;
  std::map<std::tuple<CUcontext, bool, uint64_t>, launch> merged;
  std::vector<launch> kept;
  for (size_t at = 0; at < launches_.size(); ++at) {
    launch each = launches_[at];
    if (at >= recent || each.submitted == not_yet) {
      kept.push_back(each);
      continue;
    }
    each.shape.reset();
    const bool finished = each.proved != not_yet;
    // Those of destroyed streams can then be proved only with their whole context.
    if (finished || !is_live(each.lane)) each.lane = 0;
    const auto [entry, added] = merged.try_emplace({each.context, finished, each.lane}, each);
    entry->second.submitted = std::max(entry->second.submitted, each.submitted);
    entry->second.proved = std::max(entry->second.proved, each.proved);
  }
  launches_.clear();
  for (const auto& entry : merged) launches_.push_back(entry.second);
  launches_.insert(launches_.end(), kept.begin(), kept.end());
  compaction_size_ = std::max(min_compaction_size, 2 * launches_.size());

  const auto prune = [&](clock& each) {
    std::erase_if(each.marks, [&](clock::mark mark) {
      return std::ranges::count(launches_, mark.lane, &launch::lane) == 0;
    });
  };
  for (stream_state& each : streams_) prune(each.after);
  for (auto& entry : events_) prune(entry.second);
  std::erase_if(events_, [](const auto& entry) { return entry.second.marks.empty(); });
}

}  // namespace devprint::cuda
