#include "lines/pattern_filler.hpp"

#include <fmt/chrono.h>

#include <charconv>

#include "lines/json.hpp"
#include "support/put.hpp"

namespace devprint {
namespace {

using field = pattern::field;

using style = pattern_filler::style;

constexpr size_t most_digits = 10;
constexpr size_t longest_field = 3 * most_digits + 4;

std::string_view unknown(style spelling) {
  constexpr std::array<std::string_view, 3> by_style = {"?", "unknown", "null"};
  return by_style[static_cast<size_t>(spelling)];
}

char* put_number(char* to, uint32_t number) {
  if (number >= 10) return std::to_chars(to, to + most_digits, number).ptr;
  *to = static_cast<char>('0' + number);
  return to + 1;
}

char* put_field(char* to, const origin_field& what, size_t axis, const origin& from,
                style spelling) {
  const origin_field::value value = what.read(from);
  if (!value) return put(to, unknown(spelling));
  const origin::coordinates& place = *value;
  if (!what.has_axes) return put_number(to, place[0]);
  if (axis != pattern::all_axes) return put_number(to, place[axis]);
  if (spelling == style::json) *to++ = '[';
  to = put_number(to, place[0]);
  to = put_number(put(to, ","), place[1]);
  to = put_number(put(to, ","), place[2]);
  if (spelling == style::json) *to++ = ']';
  return to;
}

}  // namespace

pattern_filler::pattern_filler(pattern form, style spelling)
    : form_(std::move(form)), style_(spelling) {
  if (style_ == style::json) {
    text_buffer quoted;
    append_json_string(quoted, process_.host);
    process_.host = view(quoted);
  }
  set_time(std::chrono::system_clock::now());
}

void pattern_filler::set_time(time_point time) {
  if (!form_.has(field::time)) return;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(time);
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

void pattern_filler::append_to(text_buffer& to, const origin& from) {
  rendered_for_.thread = from.thread;
  if (is_stale_ || from != rendered_for_) render_all_but_thread(from);
  char* end = extend(to, rendered_.size() + holes_.size() * longest_field);
  size_t done = 0;
  for (const hole& each : holes_) {
    end = put(end, {rendered_.data() + done, each.offset - done});
    done = each.offset;
    end = put_field(end, *each.field, each.axis, from, style_);
  }
  end = put(end, {rendered_.data() + done, rendered_.size() - done});
  to.resize(static_cast<size_t>(end - to.data()));
}

void pattern_filler::append_field(const pattern::part& part, const origin& from) {
  std::array<char, longest_field> scratch{};
  char* const start = scratch.data();
  std::string_view text;
  switch (part.what) {
    case field::rank: text = {start, put_number(start, process_.rank)}; break;
    case field::host: text = process_.host; break;
    case field::pid: text = {start, put_number(start, static_cast<uint32_t>(process_.pid))}; break;
    case field::time: text = time_; break;
    default: break;
  }
  if (part.of_origin != nullptr)
    text = {start, put_field(start, *part.of_origin, part.axis, from, style_)};
  append(rendered_, text);
}

void pattern_filler::render_all_but_thread(const origin& from) {
  is_stale_ = false;
  rendered_for_ = from;
  rendered_.clear();
  holes_.clear();
  for (const pattern::part& part : form_.parts()) {
    append(rendered_, part.before);
    if (part.of_origin != nullptr && part.of_origin->varies_by == origin_field::scope::thread) {
      holes_.push_back({rendered_.size(), part.of_origin, part.axis});
    } else {
      append_field(part, from);
    }
  }
}

}  // namespace devprint
