// The lines that lanes of one warp began in one batch. A warp mostly prints in step, so its lines
// are held, judged and written together, with a bit for each.
#pragma once

#include <chrono>
#include <list>

#include "assemble/held_text.hpp"

namespace devprint {

class held_launch;

struct warp_id {
  uint64_t block;
  uint32_t first_thread;

  bool operator==(const warp_id&) const = default;

  struct hash {
    size_t operator()(const warp_id& id) const {
      const uint64_t mixed = (id.block * 1031 + id.first_thread) * 0x9E3779B97F4A7C15;
      return mixed ^ mixed >> 32;
    }
  };
};

// What it takes to write a group.
struct group_text {
  origin from;
  uint32_t first_thread = 0;
  lane_mask has_several_calls = 0;
  lane_mask is_shared = 0;  // judged so: its calls keep their arrival order
  // The pieces before this position were part of a shared line, if `cut_site` begins lines.
  uint64_t cut = 0;
  held_text text;
};

struct line_group : group_text {
  using duration = std::chrono::microseconds;

  line_group(held_launch& owner, text_store& store, const record_batch& batch, uint64_t position)
      : group_text{
            .from = batch.from, .first_thread = batch.first_thread, .text = held_text(store)},
        launch(&owner),
        first(position) {}

  [[nodiscard]] warp_id warp() const { return {from.block, first_thread}; }
  [[nodiscard]] lane_mask closed() const { return lines & ~open; }
  // The open lines that may be part of a shared one.
  [[nodiscard]] lane_mask maybe_shared() const { return is_overtaken ? 0 : open & ~is_stream; }

  held_launch* launch;

  bool has_company = false;   // other lanes have made one of its calls too
  bool ended_in_step = true;  // each closed line was a stream's, or ended with others in one call
  bool ends_with_lone_newline = false;  // its last piece is one thread's bare newline
  bool is_overtaken = false;            // nothing waits for its open lines any more
  bool is_shown = false;  // its beginning has been written, and the rest must come first
  bool is_due = false;    // it is to be written now

  // Positions count the batches that have arrived.
  uint64_t first;
  uint64_t last = 0;
  uint64_t last_lone_end = 0;  // of the lines in `ended_alone`
  struct {
    uint64_t position = 0;
    uint64_t site = 0;
  } last_open_call;  // that left a line open
  uint64_t cut_site = 0;

  lane_mask lines = 0;  // those not yet written
  lane_mask open = 0;
  lane_mask leads_with_newline = 0;
  lane_mask has_inner_newline = 0;
  lane_mask has_blank_tail = 0;
  lane_mask is_stream = 0;
  lane_mask ended_alone = 0;  // in doubt: the thread may have ended a shared line

  duration began{};
  duration last_heard{};
  uint64_t lines_ended_before = 0;  // in its launch, before its last piece

  // For held_launch.
  line_group* next_in_warp = nullptr;
  uint32_t counted_lanes = 0;
  std::list<const line_group*>::iterator place;

  size_t most_text = 0;  // the size of the batches that it has a part in
};

}  // namespace devprint
