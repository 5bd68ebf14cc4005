// What a stream's manipulators have set.
#pragma once

#include "host/token_reader.hpp"

namespace devprint {

struct stream_state {
  static constexpr int max_width = (1 << 28) - 1;
  static constexpr int max_precision = (1 << 16) - 1;

  uint64_t width : 28 = 0;  // for the next value only
  uint64_t precision : 16 = 6;
  uint64_t fill : 8 = ' ';
  uint64_t base : 2 = 0;
  uint64_t float_style : 2 = 0;
  uint64_t left : 1 = 0;
  uint64_t boolalpha : 1 = 0;
  uint64_t showpos : 1 = 0;
  uint64_t showbase : 1 = 0;
  uint64_t uppercase : 1 = 0;

  bool operator==(const stream_state&) const = default;

  void apply(token_head setting) {
    const uint32_t value = setting.value;
    const auto size = [&](int if_negative, int most) {
      const auto given = static_cast<int>(value);
      return static_cast<uint32_t>(given < 0 ? if_negative : std::min(given, most));
    };
    switch (static_cast<wire::stream_setting>(setting.detail)) {
      case wire::stream_setting::width: width = size(0, max_width) & max_width; break;
      case wire::stream_setting::precision:
        precision = size(6, max_precision) & max_precision;
        break;
      case wire::stream_setting::fill: fill = value & 0xFF; break;
      case wire::stream_setting::base: base = value & 3; break;
      case wire::stream_setting::float_style: float_style = value & 3; break;
      case wire::stream_setting::left: left = value & 1; break;
      case wire::stream_setting::boolalpha: boolalpha = value & 1; break;
      case wire::stream_setting::showpos: showpos = value & 1; break;
      case wire::stream_setting::showbase: showbase = value & 1; break;
      case wire::stream_setting::uppercase: uppercase = value & 1; break;
    }
  }

  // Goes through insertions, up to the end of their group. `use(tokens)` takes each value.
  template <class Use>
  void follow(token_reader& tokens, Use use) {  // NOLINT(misc-no-recursion): `use` limits it
    for (wire::token next{}; (next = tokens.peek().kind) != wire::token::end;) {
      if (next == wire::token::setting) {
        apply(tokens.head());
      } else {
        use(tokens);
        width = 0;
      }
    }
    tokens.word();
  }
};
static_assert(sizeof(stream_state) == 8);

}  // namespace devprint
