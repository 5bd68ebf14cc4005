#include "output/stamp.hpp"

#include <fmt/chrono.h>

#include <charconv>

#include "output/json.hpp"

namespace devprint {
namespace {

using field = pattern::field;

void append_number(text_buffer& to, int64_t number) {
  const fmt::format_int digits(number);
  append(to, {digits.data(), digits.size()});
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
  size_t done = 0;
  for (const hole& each : holes_) {
    append(to, {rendered_.data() + done, each.offset - done});
    done = each.offset;
    from.has_thread() ? append_coordinates(to, from.thread_coordinates(), each.axis)
                      : append_unknown(to);
  }
  append(to, {rendered_.data() + done, rendered_.size() - done});
}

void stamp::render_all_but_thread(const origin& from) {
  is_stale_ = false;
  rendered_for_ = from;
  rendered_.clear();
  holes_.clear();
  for (const pattern::part& part : form_.parts()) {
    append(rendered_, part.before);
    switch (part.what) {
      case field::rank:
        append_number(rendered_, process_.rank);
        break;
      case field::host:
        append(rendered_, process_.host);
        break;
      case field::pid:
        append_number(rendered_, process_.pid);
        break;
      case field::time:
        append(rendered_, time_);
        break;
      case field::device:
        from.device != origin::unknown ? append_number(rendered_, from.device)
                                       : append_unknown(rendered_);
        break;
      case field::block:
        from.has_block() ? append_coordinates(rendered_, from.block_coordinates(), part.axis)
                         : append_unknown(rendered_);
        break;
      case field::thread:
        holes_.push_back({rendered_.size(), part.axis});
        break;
      case field::none:
        break;
    }
  }
}

void stamp::append_unknown(text_buffer& to) const {
  constexpr std::array<std::string_view, 3> by_style = {"?", "unknown", "null"};
  append(to, by_style[static_cast<size_t>(style_)]);
}

void stamp::append_coordinates(text_buffer& to, const origin::coordinates& place,
                               size_t axis) const {
  if (axis != pattern::all_axes) return append_number(to, place[axis]);
  constexpr size_t most_digits = 10;
  char* end = extend(to, 3 * most_digits + 4);
  if (style_ == style::json) *end++ = '[';
  for (const uint32_t each : place) {
    end = std::to_chars(end, end + most_digits, each).ptr;
    *end++ = ',';
  }
  end[-1] = ']';
  to.resize(static_cast<size_t>(end - to.data()) - (style_ == style::json ? 0 : 1));
}

}  // namespace devprint
