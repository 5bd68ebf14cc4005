#include "core/stream_order.hpp"

#include <algorithm>
#include <utility>

namespace devprint {
namespace {

// A program may never wait where devprint sees it. Forgetting is safe: it only proves less.
constexpr size_t most_waits = 1024;
constexpr size_t most_listed = 8192;
constexpr size_t most_events = 65536;

template <class Map, class Condition>
void erase_entries_if(Map& map, Condition is_unwanted) {
  for (auto entry = map.begin(); entry != map.end();)
    entry = is_unwanted(*entry) ? map.erase(entry) : std::next(entry);
}

}  // namespace

// Queues that wait for each other would keep each other alive.
stream_order::~stream_order() {
  for (const queue_pointer& each : listed_) each->waits.clear();
}

const stream_order::queue_pointer& stream_order::find(const stream_id& stream) {
  queue_pointer& found = streams_[stream];
  if (found == nullptr) {
    found = std::make_shared<queue>();
    found->id = stream;
    if (stream.kind == stream_id::sort::legacy) legacy_streams_[stream.context] = found;
  }
  return found;
}

void stream_order::add_wait(queue& waiting, ticket now, const point& other) {
  if (other.before <= other.on->finished_before || other.on.get() == &waiting) return;
  if (waiting.waits.size() == most_waits) waiting.waits.pop_front();
  waiting.waits.push_back({now, other});
}

void stream_order::add_work(const queue_pointer& to, ticket now) {
  to->latest = now;
  if (!to->is_listed) {
    if (listed_.size() >= tidy_list_at_) {
      unlist_idle_queues();
      tidy_list_at_ = std::max(least_tidy_size, 2 * listed_.size());
    }
    listed_.push_back(to);
    to->is_listed = true;
  }
  if (to->id.kind != stream_id::sort::blocking) return;
  const auto legacy = legacy_streams_.find(to->id.context);
  if (legacy == legacy_streams_.end()) return;
  const ticket latest = legacy->second->latest;
  if (std::exchange(to->legacy_waited_for, latest) != latest)
    add_wait(*to, now, {legacy->second, latest + 1});
}

void stream_order::unlist_idle_queues() {
  size_t surplus = listed_.size() > most_listed ? listed_.size() / 2 : 0;
  std::erase_if(listed_, [&](const queue_pointer& each) {
    each->is_listed = !each->is_idle() && surplus == 0;
    surplus -= surplus != 0 ? 1 : 0;
    if (!each->is_listed) each->waits.clear();
    return !each->is_listed;
  });
}

void stream_order::record_event(const void* event, const stream_id& stream, ticket now) {
  if (events_.size() >= tidy_events_at_) {
    erase_entries_if(events_, [&](const auto& entry) {
      return entry.second.before <= entry.second.on->finished_before ||
             events_.size() > most_events;
    });
    tidy_events_at_ = std::max(least_tidy_size, 2 * events_.size());
  }
  const queue_pointer& on = find(stream);
  add_work(on, now);
  events_[event] = {on, now + 1};
}

void stream_order::wait_for_event(const stream_id& stream, const void* event, ticket now) {
  const auto found = events_.find(event);
  if (found == events_.end()) return;
  const queue_pointer& waiting = find(stream);
  add_work(waiting, now);
  add_wait(*waiting, now, found->second);
}

// Its queue stays listed, as the legacy stream and the context still wait for its work.
void stream_order::forget_stream(const void* handle) {
  erase_entries_if(streams_, [&](const auto& entry) { return entry.first.handle == handle; });
}

void stream_order::forget_context(const void* context) {
  erase_entries_if(streams_, [&](const auto& entry) { return entry.first.context == context; });
  legacy_streams_.erase(context);
  for (const queue_pointer& each : listed_) {
    if (each->id.context == context) each->finished_before = each->latest + 1;
  }
  unlist_idle_queues();
}

void stream_order::finish_one(queue& finished, ticket before) {
  if (before <= finished.finished_before) return;
  finished.finished_before = before;
  for (; !finished.waits.empty() && finished.waits.front().at < before; finished.waits.pop_front())
    to_finish_.push_back(std::move(finished.waits.front().other));
  if (finished.id.kind != stream_id::sort::legacy) return;
  for (const queue_pointer& each : listed_) {
    if (each->id.kind == stream_id::sort::blocking && each->id.context == finished.id.context &&
        !each->is_idle())
      to_finish_.push_back({each, before});
  }
}

void stream_order::finish(queue& first, ticket before) {
  finish_one(first, before);
  while (!to_finish_.empty()) {
    const point next = std::move(to_finish_.back());
    to_finish_.pop_back();
    finish_one(*next.on, next.before);
  }
}

void stream_order::stream_finished(const stream_id& stream, ticket before) {
  finish(*find(stream), before);
  if (stream.kind == stream_id::sort::legacy && listed_.size() > 1) unlist_idle_queues();
}

void stream_order::event_finished(const void* event, ticket before) {
  const auto found = events_.find(event);
  if (found != events_.end() && found->second.before <= before)
    finish(*found->second.on, found->second.before);
}

void stream_order::context_finished(const void* context, ticket before) {
  for (const queue_pointer& each : listed_) {
    if (each->id.context == context || each->id.part == context) finish(*each, before);
  }
  if (listed_.size() > 1) unlist_idle_queues();
}

}  // namespace devprint
