// Tracks the launches that can print, and which of them a wait has proved finished.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "assemble/assembler.hpp"
#include "sources/ring/ring_reader.hpp"

namespace devprint::cuda {

struct stream_id {
  // The legacy default stream and the blocking streams of its context wait for each other.
  enum class sort : uint8_t { legacy, blocking, non_blocking };

  CUcontext context = nullptr;
  const void* handle = nullptr;
  sort kind = sort::legacy;
  const void* green = nullptr;  // the green context within `context` that it belongs to

  bool operator==(const stream_id&) const = default;
};

// What is known of each grid that has printed in one context.
class verdict {
 public:
  [[nodiscard]] launch_state state_of(uint64_t grid) const;

 private:
  friend class launch_ledger;

  std::optional<uint64_t> all_finished_up_to_;
  std::unordered_map<uint64_t, launch_state> states_;
};

// Not thread-safe. Mirrors the order that streams and events impose, and calls no GPU API.
class launch_ledger {
 public:
  using ticket = uint64_t;
  static constexpr ticket not_yet = UINT64_MAX;

  // Call before the driver sees a launch, as its kernel may print at once. A graph has no shape.
  ticket begin_launch(const stream_id& stream, std::optional<uint32_t> shape);
  void end_launch(ticket launch, const stream_id& stream, bool submitted);

  void record_event(const void* event, const stream_id& stream);
  void wait_for_event(const stream_id& stream, const void* event);
  void forget_stream(const void* handle);
  void forget_context(CUcontext context);

  // Take this before a wait: it proves nothing of launches that other threads make meanwhile.
  [[nodiscard]] ticket now() const { return time_; }
  void stream_finished(const stream_id& stream, ticket before);
  void event_finished(const void* event, ticket before);
  void context_finished(CUcontext context, ticket before);

  [[nodiscard]] bool empty() const { return launches_.empty(); }
  [[nodiscard]] bool has_finished(CUcontext context) const;
  [[nodiscard]] bool has_unfinished(CUcontext context, ticket as_of = not_yet - 1) const;

  [[nodiscard]] verdict judge(CUcontext context, const grid_census& seen, ticket as_of) const;

  // Once their text is written: forgets a context's launches and grids, if all have finished.
  void retire(CUcontext context, grid_census& seen, ticket as_of);

 private:
  static constexpr size_t min_compaction_size = 256;

  // For each stream, the last of its launches that comes before some point.
  struct clock {
    struct mark {
      uint64_t lane;
      ticket launch;
    };
    std::vector<mark> marks;

    void include(mark added);
    void include(const clock& other);
  };

  struct stream_state {
    stream_id id;
    uint64_t lane;  // unlike a handle, never reused
    clock after;
  };

  struct launch {
    ticket id;
    ticket submitted;
    CUcontext context;
    uint64_t lane;
    std::optional<uint32_t> shape;  // none if it stands for any number of any grids
    uint64_t lowest_grid = 0;       // its grid's id is at least this
    ticket proved = not_yet;        // to be finished

    [[nodiscard]] bool could_be(const grid_census::grid& grid) const;
  };

  static std::vector<std::span<const launch>> match_in_order(std::span<const launch> launches,
                                                             const grid_census& seen);
  stream_state& enqueue_on(const stream_id& stream);
  void finish(const clock& covered, ticket before);
  void prove(launch& finished);
  void compact();

  std::vector<launch> launches_;
  std::vector<stream_state> streams_;
  std::unordered_map<const void*, clock> events_;
  std::unordered_map<CUcontext, uint64_t> grid_counts_;  // by context; a lower bound
  ticket time_ = 0;                                      // counts the events of the ledger
  uint64_t lanes_ = 0;
  size_t compaction_size_ = min_compaction_size;
  bool in_driver_order_ = true;  // false once launches overlap in time
};

}  // namespace devprint::cuda
