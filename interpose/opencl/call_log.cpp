#include "opencl/call_log.hpp"

#include <algorithm>
#include <cstring>

namespace devprint::opencl {

call_log::call_log(std::span<char> buffer, size_t size) : text_(buffer.first(size)) {
  const size_t top = buffer.size() - sizeof(header);
  header head{};
  std::memcpy(&head, &buffer[top], sizeof head);
  std::ranges::fill(buffer.subspan(std::max(size, top)), 0);
  is_cut_short_ = size > top;
  if (is_cut_short_ || head.state != header::in_use) return;
  is_cut_short_ = head.logged != size && size + room_for_a_call > head.lowest;
  const size_t intact = top - std::clamp<size_t>(head.lowest, size, top);
  oldest_ = iterator(reinterpret_cast<entry*>(&buffer[top]));
  end_ = oldest_ + static_cast<ptrdiff_t>(intact / sizeof(entry));
  keep_valid_entries();
}

// A kernel that writes out of bounds may have damaged them.
void call_log::keep_valid_entries() {
  if (!empty() && oldest_->item != entry::begins_group) end_ = oldest_;
  uint32_t begin = 0;
  iterator each = oldest_;
  for (; each != end_; ++each) {
    const auto [end, item] = *each;
    if (item == entry::begins_group) continue;
    if (item > UINT16_MAX || end <= begin || end > text_.size()) break;
    begin = end;
  }
  end_ = each;
}

}  // namespace devprint::opencl
