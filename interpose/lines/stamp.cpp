#include "lines/stamp.hpp"

#include <fmt/chrono.h>

#include <charconv>

#include "lines/json.hpp"
#include "support/put.hpp"

namespace devprint {
namespace {

using field = pattern::field;

using style = stamp::style;

constexpr size_t most_digits = 10;
constexpr size_t longest_coordinates = 3 * most_digits + 4;

std::string_view unknown(style spelling) {
  constexpr std::array<std::string_view, 3> by_style = {"?", "unknown", "null"};
  return by_style[static_cast<size_t>(spelling)];
}

char* put_number(char* to, uint32_t number) {
  if (number >= 10) return std::to_chars(to, to + most_digits, number).ptr;
  *to = static_cast<char>('0' + number);
  return to + 1;
}

char* put_coordinates(char* to, const origin::coordinates& place, size_t axis, style spelling) {
  if (axis != pattern::all_axes) return put_number(to, place[axis]);
  if (spelling == style::json) *to++ = '[';
  to = put_number(to, place[0]);
  to = put_number(put(to, ","), place[1]);
  to = put_number(put(to, ","), place[2]);
  if (spelling == style::json) *to++ = ']';
  return to;
}

}  // namespace

stamp::stamp(pattern form, style spelling) : form_(std::move(form)), style_(spelling) {
  if (style_ == style::json) {
    text_buffer quoted;
    append_json_string(quoted, process_.host);
    process_.host = view(quoted);
  }
  read_clock();
}

void stamp::read_clock() {
  if (!form_.has(field::time)) return;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  if (std::exchange(now_, now) == now) return;
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  const auto milliseconds = now.time_since_epoch().count() % 1000;
  if (style_ == style::json) {
    time_ = fmt::format("{}.{:03}", seconds, milliseconds);
  } else {
    std::tm local{};
    localtime_r(&seconds, &local);
    time_ = style_ == style::path ? fmt::format("{:%Y%m%d-%H%M%S}", local)
                                  : fmt::format("{:%H:%M:%S}.{:03}", local, milliseconds);
  }
  is_stale_ = true;
}

void stamp::append_to(text_buffer& to, const origin& from) {
  if (is_stale_ || from.block != rendered_for_.block || from.device != rendered_for_.device)
    render_all_but_thread(from);
  char* end = extend(to, rendered_.size() + holes_.size() * longest_coordinates);
  size_t done = 0;
  for (const hole& each : holes_) {
    end = put(end, {rendered_.data() + done, each.offset - done});
    done = each.offset;
    end = from.has_thread() ? put_coordinates(end, from.thread_coordinates(), each.axis, style_)
                            : put(end, unknown(style_));
  }
  end = put(end, {rendered_.data() + done, rendered_.size() - done});
  to.resize(static_cast<size_t>(end - to.data()));
}

std::string_view stamp::spell(const pattern::part& part, const origin& from,
                              std::span<char> scratch) const {
  char* const start = scratch.data();
  switch (part.what) {
    case field::rank: return {start, put_number(start, process_.rank)};
    case field::host: return process_.host;
    case field::pid: return {start, put_number(start, static_cast<uint32_t>(process_.pid))};
    case field::time: return time_;
    case field::device:
      if (from.device == origin::unknown) return unknown(style_);
      return {start, put_number(start, static_cast<uint32_t>(from.device))};
    case field::block:
      if (!from.has_block()) return unknown(style_);
      return {start, put_coordinates(start, from.block_coordinates(), part.axis, style_)};
    default: return {};
  }
}

void stamp::render_all_but_thread(const origin& from) {
  is_stale_ = false;
  rendered_for_ = from;
  rendered_.clear();
  holes_.clear();
  std::array<char, longest_coordinates> scratch{};
  for (const pattern::part& part : form_.parts()) {
    append(rendered_, part.before);
    append(rendered_, spell(part, from, scratch));
    if (part.what == field::thread) holes_.push_back({rendered_.size(), part.axis});
  }
}

}  // namespace devprint
