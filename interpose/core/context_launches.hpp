// The launches of one context that can print, and the grids that have printed there.
//
// A runtime does not tell the host a launch's grid id. But a grid reports its shape, and ids rise
// by at least one with each launch, which leaves each grid a short range of launches that it can
// be.
#pragma once

#include <optional>
#include <span>

#include "core/stream_order.hpp"

namespace devprint {

struct launch_traits {
  // wire::launch_shape() of its grid. None if it can have any number of any grids, as a graph can.
  std::optional<uint32_t> shape;
  // Whether its grids run one after another, and after all earlier work of its stream.
  bool is_serial = true;
};

// Not thread-safe.
class context_launches {
 public:
  // A kernel may print before the call that launches it has returned.
  void begin(ticket launch, stream_order::queue_pointer on, const launch_traits& traits);
  // Returns its queue, or null if the launch failed or is not known.
  const stream_order::queue_pointer* end(ticket launch, ticket now, bool was_submitted);

  void finish_before(ticket before) { finished_before_ = std::max(finished_before_, before); }
  // After a wait: forgets the launches and grids, if all have finished.
  void retire();
  [[nodiscard]] bool empty() const { return launches_.empty(); }

  // Returns the grid that printed before this one, if that must have ended.
  std::optional<uint64_t> note_grid(uint64_t id, std::optional<uint32_t> shape);
  [[nodiscard]] bool has_finished(uint64_t id) const;

 private:
  static constexpr ticket not_yet = UINT64_MAX;
  static constexpr size_t least_compaction_size = 256;

  struct grid {
    uint64_t id;
    std::optional<uint32_t> shape;  // none if its source does not say, and then ids have no order
  };
  struct entry {
    ticket id;
    ticket submitted;
    stream_order::queue_pointer on;  // null if only a wait for the context can prove it finished
    launch_traits traits;
    uint64_t lowest_grid;  // its grid's id is at least this

    [[nodiscard]] bool could_be(const grid& seen) const {
      return !traits.shape || !seen.shape || traits.shape == seen.shape;
    }
  };

  [[nodiscard]] bool is_finished(const entry& launch) const;
  [[nodiscard]] std::span<const entry> candidates_for(size_t index) const;
  [[nodiscard]] bool must_follow(const grid& earlier, const grid& later) const;
  void compact();

  std::vector<entry> launches_;  // since the last time that all had finished
  size_t known_finished_ = 0;    // at their front
  std::vector<grid> seen_;       // by id
  std::optional<grid> latest_;
  ticket finished_before_ = 0;
  uint64_t highest_grid_ = 0;  // a lower bound
  uint64_t retired_up_to_ = 0;
  size_t compaction_size_ = least_compaction_size;
  bool is_in_order_ = true;  // whether both lists are complete, and in the runtime's order
};

}  // namespace devprint
