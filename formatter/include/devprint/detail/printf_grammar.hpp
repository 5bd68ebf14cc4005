// printf's grammar. The device uses it to find the arguments and the host to render them.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::detail {

enum class argument_kind : wire::u8 { none, bits32, bits64, string, wide_string };

struct conversion {
  enum flag : wire::u8 { left = 1, plus = 2, space = 4, alternate = 8, zero = 16, grouped = 32 };
  enum class size : wire::u8 { plain, hh, h, wide };
  static constexpr int absent = -1;
  static constexpr int from_argument = -2;
  // Widths and precisions stop growing here.
  static constexpr int max_field = 1 << 28;

  const char* end = nullptr;  // just past the conversion
  int width = absent;
  int precision = absent;
  wire::u8 flags = 0;
  size length = size::plain;
  char type = 0;
  argument_kind argument = argument_kind::none;  // none for "%%" and for anything unknown
};

// How a call's format, arguments and strings are read. The graft has another way.
struct read_in_place {
  template <class T>
  DEVPRINT_INLINE constexpr T operator()(const T* address) const {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it loses track of a format's length
    return *address;
  }
};

DEVPRINT_INLINE constexpr wire::u8 flag_of(char c) {
  // A switch could become a jump table, which the grafted code has no constant bank for.
  return static_cast<wire::u8>(
      (c == '-' ? conversion::left : 0) | (c == '+' ? conversion::plus : 0) |
      (c == ' ' ? conversion::space : 0) | (c == '#' ? conversion::alternate : 0) |
      (c == '0' ? conversion::zero : 0) | (c == '\'' ? conversion::grouped : 0));
}

template <char... Letters>
DEVPRINT_INLINE constexpr bool is_one_of(char c) {
  constexpr wire::u64 set = ((1ULL << (Letters - 'A')) | ...);
  const auto bit = static_cast<wire::u32>(c - 'A');
  return bit < 64 && ((set >> bit) & 1) != 0;
}

template <class Read>
DEVPRINT_INLINE constexpr int parse_field(const char*& at, int if_empty, Read read) {
  if (read(at) == '*') {
    ++at;
    return conversion::from_argument;
  }
  if (read(at) < '0' || read(at) > '9') return if_empty;
  int value = 0;
  for (; read(at) >= '0' && read(at) <= '9'; ++at) {
    value =
        value > conversion::max_field / 10 ? conversion::max_field : value * 10 + (read(at) - '0');
  }
  return value < conversion::max_field ? value : conversion::max_field;
}

DEVPRINT_INLINE constexpr argument_kind argument_of(char type, bool wide) {
  if (is_one_of<'d', 'i', 'o', 'u', 'x', 'X'>(type)) {
    return wide ? argument_kind::bits64 : argument_kind::bits32;
  }
  // Device code has no long double: %Lf receives a double.
  if (is_one_of<'f', 'F', 'e', 'E', 'g', 'G', 'a', 'A', 'p', 'n'>(type)) {
    return argument_kind::bits64;
  }
  if (type == 's') return wide ? argument_kind::wide_string : argument_kind::string;
  return type == 'c' ? argument_kind::bits32 : argument_kind::none;
}

// Parses what follows a '%' in a null-terminated format.
template <class Read = read_in_place>
DEVPRINT_INLINE constexpr conversion parse_conversion(const char* at, Read read = {}) {
  conversion result;
  // Most are one letter, and a lone GPU thread takes a microsecond to rule out the rest.
  result.type = read(at);
  result.end = at + 1;
  result.argument = argument_of(result.type, false);
  if (result.argument != argument_kind::none) return result;

  for (; flag_of(read(at)) != 0; ++at) result.flags |= flag_of(read(at));
  result.width = parse_field(at, conversion::absent, read);
  if (read(at) == '.') result.precision = parse_field(++at, 0, read);
  if (read(at) == 'h') {
    result.length = read(++at) == 'h' ? conversion::size::hh : conversion::size::h;
    if (result.length == conversion::size::hh) ++at;
  } else if (is_one_of<'l', 'L', 'q', 'j', 'z', 'Z', 't'>(read(at))) {
    result.length = conversion::size::wide;
    at += read(at) == 'l' && read(at + 1) == 'l' ? 2 : 1;
  }
  result.type = read(at);
  result.end = read(at) == 0 ? at : at + 1;
  result.argument = argument_of(result.type, result.length == conversion::size::wide);
  return result;
}

}  // namespace devprint::detail
