// The tags of PoCL 3: a log of who printed what, kept apart from the text.
//
// PoCL 3 gives each of its threads a buffer, and writes it when that thread's work-groups are done.
// Text fills it from the bottom, and a tagged kernel fills it from the top: a header, and below it
// an entry for each call. Where the two meet the text wins, so the log never costs any.
//
// rewrite/preamble.cpp has the kernel's side.
#pragma once

#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>

namespace devprint::opencl {

class call_log {
 public:
  struct header {
    static constexpr uint64_t in_use = 0xd39f'1c84'a7e2'90b6;

    uint64_t state;     // anything else, until a kernel begins the log
    uint64_t joinable;  // the group and item that may lengthen the newest entry
    uint32_t lowest;    // the offset of the newest entry
    uint32_t group;     // of the newest entry
    uint32_t logged;    // the end of its text
  };

  struct entry {
    // As `item`, it says that `end` is the number of the work-group whose calls follow.
    static constexpr uint32_t begins_group = UINT32_MAX;

    uint32_t end;  // of its text, which begins where the last call's ends
    uint32_t item;
  };

  // The kernel logs nothing with less room than this between the text and the log.
  static constexpr size_t room_for_a_call = 2 * sizeof(entry);

  // Takes the log, if any, from a buffer with `size` bytes of text. The next launch begins another.
  call_log(std::span<char> buffer, size_t size);

  [[nodiscard]] std::string_view text() const { return {text_.data(), text_.size()}; }
  [[nodiscard]] bool empty() const { return oldest_ == end_; }
  // Whether the log ran out of room, or text has overwritten some of it.
  [[nodiscard]] bool is_cut_short() const { return is_cut_short_; }

  // Calls on_group(number) and on_call(item, text), in order. Returns the text after the last call.
  template <class OnGroup, class OnCall>
  [[nodiscard]] std::string_view replay(OnGroup on_group, OnCall on_call) const {
    size_t begin = 0;
    for (iterator each = oldest_; each != end_; ++each) {
      if (each->item == entry::begins_group) {
        on_group(each->end);
      } else {
        on_call(static_cast<uint16_t>(each->item), text().substr(begin, each->end - begin));
        begin = each->end;
      }
    }
    return text().substr(begin);
  }

 private:
  using iterator = std::reverse_iterator<entry*>;

  void keep_valid_entries();

  std::span<char> text_;
  iterator oldest_;
  iterator end_;
  bool is_cut_short_ = false;
};

static_assert(sizeof(call_log::header) == 32 && sizeof(call_log::entry) == 8);

}  // namespace devprint::opencl
