// Mirrors the order that streams and events impose on a GPU's work. Each call takes constant time
// on average, however many streams there are.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

namespace devprint {

// Counts the calls that a program makes, on all its threads.
using ticket = uint64_t;

// The handles are a runtime's own, and are only compared.
struct stream_id {
  // The legacy default stream and the blocking streams of its context wait for each other.
  enum class sort : uint8_t { legacy, blocking, non_blocking };

  const void* context = nullptr;
  const void* handle = nullptr;
  sort kind = sort::legacy;
  const void* part = nullptr;  // of the context, if that can be waited for alone

  bool operator==(const stream_id&) const = default;
};

// Not thread-safe. Calls must come in the order of their tickets.
class stream_order {
 public:
  // A stream, for as long as anything refers to its work.
  struct queue;
  using queue_pointer = std::shared_ptr<queue>;
  struct point {
    queue_pointer on;
    ticket before;
  };
  struct queue {
    struct wait {
      ticket at;
      point other;
    };

    stream_id id;
    ticket finished_before = 0;
    ticket latest = 0;  // of the calls that gave it work
    ticket legacy_waited_for = 0;
    bool is_listed = false;
    std::deque<wait> waits;  // not yet known to be over, oldest first

    [[nodiscard]] bool is_idle() const { return latest < finished_before; }
  };

  stream_order() = default;
  stream_order(const stream_order&) = delete;
  stream_order& operator=(const stream_order&) = delete;
  ~stream_order();

  const queue_pointer& find(const stream_id& stream);
  void add_work(const queue_pointer& to, ticket now);
  void record_event(const void* event, const stream_id& stream, ticket now);
  void wait_for_event(const stream_id& stream, const void* event, ticket now);
  void forget_stream(const void* handle);
  void forget_context(const void* context);

  // A wait has returned. It proves nothing of calls that were made after it began, at `before`.
  void stream_finished(const stream_id& stream, ticket before);
  void event_finished(const void* event, ticket before);
  // For a context, or a part of one.
  void context_finished(const void* context, ticket before);

 private:
  static constexpr size_t least_tidy_size = 1024;

  struct address_hash {
    size_t operator()(const void* address) const {
      return reinterpret_cast<uintptr_t>(address) * 0x9E3779B97F4A7C15 >> 32;
    }
    size_t operator()(const stream_id& id) const {
      return (*this)(id.context) ^ (*this)(id.handle);
    }
  };

  static void add_wait(queue& waiting, ticket now, const point& other);
  void finish(queue& first, ticket before);
  void finish_one(queue& finished, ticket before);
  void unlist_idle_queues();

  tsl::robin_map<stream_id, queue_pointer, address_hash> streams_;
  tsl::robin_map<const void*, queue_pointer, address_hash> legacy_streams_;  // by context
  tsl::robin_map<const void*, point, address_hash> events_;
  std::vector<queue_pointer> listed_;  // all that may have work
  std::vector<point> to_finish_;
  size_t tidy_list_at_ = least_tidy_size;
  size_t tidy_events_at_ = least_tidy_size;
};

}  // namespace devprint
