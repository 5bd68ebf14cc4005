#include "sinks/backlog.hpp"

#include <utility>

namespace devprint {
namespace {

constexpr size_t segment_bytes = 256 << 10;

size_t size_of(const backlog::segment& held) { return held.text.size() + held.origins.size(); }

}  // namespace

void backlog::push(stream which, std::string_view text, std::span<const origin_run> origins) {
  entry* last = entries_.empty() || entries_.back().offset ? nullptr : &entries_.back();
  const bool is_flood = last != nullptr && size_of(last->held) >= segment_bytes;
  if (last == nullptr || last->held.which != which || is_flood) {
    if (last != nullptr && memory_ > memory_cap_) spill(*last);
    last = &entries_.emplace_back();
    last->held.which = which;
    // A segment that follows a full one will fill too.
    if (is_flood) last->held.text.reserve(segment_bytes + 2 * text.size());
  }
  last->held.text += text;
  last->held.origins.append(reinterpret_cast<const char*>(origins.data()), origins.size_bytes());
  memory_ += text.size() + origins.size_bytes();
}

void backlog::spill(entry& full) {
  const std::string bytes = full.held.text + full.held.origins;
  full.offset = file_.append(bytes);
  full.text_size = std::exchange(full.held.text, {}).size();
  full.origins_size = std::exchange(full.held.origins, {}).size();
  memory_ -= bytes.size();
}

std::optional<backlog::segment> backlog::pop() {
  if (entries_.empty()) return std::nullopt;
  entry first = std::move(entries_.front());
  entries_.pop_front();
  memory_ -= size_of(first.held);
  if (first.offset) {
    std::string bytes(first.text_size + first.origins_size, '\0');
    file_.read(*first.offset, bytes);
    first.held.text = bytes.substr(0, first.text_size);
    first.held.origins = bytes.substr(first.text_size);
  }
  if (entries_.empty()) file_.clear();
  return std::move(first.held);
}

}  // namespace devprint
