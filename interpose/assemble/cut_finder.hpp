// Finds where a shared line has ended although its threads go on to lines of their own:
//
//   all threads: "%d "     one thread: "\n"     all threads: "thread %d done\n"
//
// The last call would close the fragments that the first left open. What tells this from lines of
// two calls is that it begins a line for the thread that printed the newline.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "assemble/line_group.hpp"

namespace devprint {

// For one launch. It needs call sites, and finds nothing without them.
class cut_finder {
 public:
  using duration = line_group::duration;

  // `lane` alone has ended its line with a bare newline, while other lines are open.
  void note_newline(const line_group& group, uint32_t lane, uint64_t position) {
    if (group.last_open_call.site == 0) return;
    add(before_newline_, group.last_open_call.site);
    newline_position_ = position;
    if (!closer_ || closer_->warp.block == group.from.block) closer_ = {group.warp(), lane};
  }

  // `lanes` begin lines with a call from `site`.
  void note_beginning(const warp_id& warp, lane_mask lanes, uint64_t site) {
    if (!closer_ || closer_->warp != warp || (lanes & only_lane(closer_->lane)) == 0) return;
    closer_.reset();
    if (!can_begin_own_lines(site)) return;
    add(begin_lines_, site);
    if (!suspect_ || suspect_->site != site) return;
    mark_shared(suspect_->shared_from);
    suspect_.reset();
  }

  // A call from `site` is about to be added to a group's open lines.
  void note_continuation(line_group& group, uint64_t site, uint64_t position, duration now) {
    if (site == group.cut_site) return;
    if (group.last_open_call.position >= newline_position_ || site == group.from.site ||
        group.cut != 0 || !has(before_newline_, group.last_open_call.site) ||
        !can_begin_own_lines(site))
      return add(continue_lines_, site);
    group.cut = position;
    group.cut_site = site;
    if (has(begin_lines_, site)) return mark_shared(group.first);
    if (!suspect_) suspect_ = {site, group.first, now};
    suspect_->shared_from = std::min(suspect_->shared_from, group.first);
  }

  // Whether it is waiting for the next call of the thread that printed the newline.
  [[nodiscard]] bool is_unsure() const { return suspect_.has_value(); }
  // Gives up on that, if it has been waiting since `time`.
  void stop_waiting(duration time) {
    if (!suspect_ || suspect_->since > time) return;
    add(continue_lines_, suspect_->site);
    suspect_.reset();
  }

  // Brings a group up to date with what has been found.
  void apply_to(line_group& group) const {
    if (group.cut != 0 && !has(begin_lines_, group.cut_site)) group.cut = 0;
    if (group.last_lone_end < shared_from_ || group.last_lone_end > shared_until_) return;
    group.is_shared |= std::exchange(group.ended_alone, 0);
  }

 private:
  using site_set = std::vector<uint64_t>;

  struct thread {
    warp_id warp;
    uint32_t lane;
  };
  struct suspect {
    uint64_t site;
    uint64_t shared_from;
    duration since;
  };

  static bool has(const site_set& sites, uint64_t site) {
    return std::ranges::find(sites, site) != sites.end();
  }
  static void add(site_set& sites, uint64_t site) {
    constexpr size_t most_sites = 16;
    if (has(sites, site)) return;
    if (sites.size() == most_sites) sites.erase(sites.begin());
    sites.push_back(site);
  }

  [[nodiscard]] bool can_begin_own_lines(uint64_t site) const {
    return has(begin_lines_, site) ||
           (site != 0 && !has(before_newline_, site) && !has(continue_lines_, site));
  }

  void mark_shared(uint64_t from) {
    shared_from_ = std::min(shared_from_, from);
    shared_until_ = newline_position_;
  }

  site_set before_newline_;
  site_set begin_lines_;
  site_set continue_lines_;
  uint64_t newline_position_ = 0;
  std::optional<thread> closer_;
  std::optional<suspect> suspect_;
  uint64_t shared_from_ = UINT64_MAX;
  uint64_t shared_until_ = 0;
};

}  // namespace devprint
