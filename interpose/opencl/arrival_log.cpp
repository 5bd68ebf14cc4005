#include "opencl/arrival_log.hpp"

#include <utility>

namespace devprint::opencl {

void arrival_log::add(lane& own, caller from, std::string_view text) {
  batch& calls = own.filling_;
  calls.entries.push_back({next_++, from, calls.text.size()});
  append(calls.text, text);
}

void arrival_log::begin_taking() {
  taken_.clear();
  count_taken_ = next_ - first_untaken_;
  first_untaken_ += count_taken_;
}

void arrival_log::take(lane& from) {
  if (from.filling_.entries.empty()) return;
  std::swap(from.filling_, from.taken_);
  from.filling_.text.clear();
  from.filling_.entries.clear();
  taken_.push_back(&from.taken_);
}

void arrival_log::put_in_order(const batch& calls) {
  const uint64_t first = first_untaken_ - count_taken_;
  size_t end = calls.text.size();
  for (auto each = calls.entries.rbegin(); each != calls.entries.rend(); end = each++->begin)
    order_[each->number - first] = {each->from,
                                    {calls.text.data() + each->begin, end - each->begin}};
}

}  // namespace devprint::opencl
