// --block and --thread, for text that reaches the host before it is filtered.
#pragma once

#include <atomic>

#include "options/options.hpp"
#include "support/notice.hpp"

namespace devprint {

// For a source that knows only linear indices, which then stand for x.
inline bool is_chosen(uint64_t block, uint32_t thread) {
  const options& chosen = current_options();
  const auto accepts = [](const wire::index_filter& filter, uint64_t index) {
    static std::atomic<bool> has_said;
    if ((filter.first[1] | filter.first[2]) != 0 && !has_said && !has_said.exchange(true))
      notice_text("only linear indices are known here, so no y or z above 0 matches a filter");
    return filter.accepts(static_cast<uint32_t>(index), 0, 0, index);
  };
  return accepts(chosen.blocks, block) && accepts(chosen.threads, thread);
}

// Call it for text of unknown origin, which passes.
inline void note_unfiltered_text() {
  static std::atomic<bool> has_said;
  if (current_options().filters() && !has_said && !has_said.exchange(true)) {
    notice_text(
        "--block and --thread cannot filter text whose runtime does not say who printed it; all "
        "of that is shown");
  }
}

}  // namespace devprint
