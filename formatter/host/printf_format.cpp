// Common conversions go through std::to_chars, which is several times faster than snprintf and
// gives the same digits. The rest go to snprintf.
#include "host/printf_format.hpp"

#include <langinfo.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cwchar>

#include "host/libc_format.hpp"

namespace devprint {
namespace {

using detail::argument_kind;
using detail::conversion;

constexpr unsigned libc_only_flags = conversion::alternate | conversion::grouped;

// A conversion whose stars have their values.
struct field {
  const char* for_libc;
  size_t width;
  int precision;
  unsigned flags;
  char type;
};

field resolve(const conversion& spec, const std::string& for_libc, column& arguments) {
  const auto take = [&] {
    return std::clamp(static_cast<int>(arguments.take()), -conversion::max_field,
                      conversion::max_field);
  };
  field result{for_libc.c_str(), static_cast<size_t>(std::max(spec.width, 0)), spec.precision,
               spec.flags, spec.type};
  if (spec.width == conversion::from_argument) {
    const int width = take();
    if (width < 0) result.flags |= conversion::left;
    result.width = static_cast<size_t>(std::abs(width));
  }
  if (spec.precision == conversion::from_argument)
    result.precision = std::max(take(), conversion::absent);
  return result;
}

template <class T>
void render_with_libc(const field& spec, T value, text_buffer& out) {
  const int width = static_cast<int>(spec.width) * ((spec.flags & conversion::left) != 0 ? -1 : 1);
  append_printed(out, [&](char* buffer, size_t size) {
    return std::snprintf(buffer, size, spec.for_libc, width, spec.precision, value);
  });
}

// Pads the text from `start` on to the field's width, by inserting `fill` at `fill_at`.
void pad(const field& spec, size_t start, size_t fill_at, char fill, text_buffer& out) {
  const size_t end = out.size();
  if (end - start >= spec.width) return;
  const size_t missing = spec.width - (end - start);
  char* const added = extend(out, missing);
  if ((spec.flags & conversion::left) != 0) {
    std::fill_n(added, missing, ' ');
  } else {
    std::memmove(out.data() + fill_at + missing, out.data() + fill_at, end - fill_at);
    std::fill_n(out.data() + fill_at, missing, fill);
  }
}

char sign_of(const field& spec, bool negative) {
  if (negative) return '-';
  if ((spec.flags & conversion::plus) != 0) return '+';
  return (spec.flags & conversion::space) != 0 ? ' ' : '\0';
}

// `write_digits(first, last)` fills at most `room` bytes and returns their end.
template <class WriteDigits>
void render_number(const field& spec, char sign, size_t room, WriteDigits write_digits,
                   text_buffer& out) {
  const size_t start = out.size();
  char* const first = extend(out, room + 1);
  *first = sign;
  char* const digits = first + (sign != 0 ? 1 : 0);
  char* const last = write_digits(digits, digits + room);
  if (spec.type < 'a') {
    std::transform(digits, last, digits,
                   [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
  }
  out.resize(start + static_cast<size_t>(last - first));
  const bool zeros = (spec.flags & conversion::zero) != 0;
  pad(spec, start, start + (zeros && sign != 0 ? 1 : 0), zeros ? '0' : ' ', out);
}

void render_integer(const field& spec, conversion::size length, wire::u64 word, text_buffer& out) {
  constexpr std::array<int, 4> unused_bits_of = {32, 56, 48, 0};
  const int unused_bits = unused_bits_of[static_cast<size_t>(length)];
  const bool is_signed = spec.type == 'd' || spec.type == 'i';
  word <<= unused_bits;
  word = is_signed ? static_cast<wire::u64>(static_cast<long long>(word) >> unused_bits)
                   : word >> unused_bits;
  if ((spec.flags & libc_only_flags) != 0 || spec.precision >= 0)
    return render_with_libc(spec, word, out);

  const bool negative = is_signed && static_cast<long long>(word) < 0;
  const auto write_digits = [&](char* first, char* last) {
    if (is_signed || spec.type == 'u')
      return std::to_chars(first, last, negative ? 0 - word : word).ptr;
    return std::to_chars(first, last, word, spec.type == 'o' ? 8 : 16).ptr;
  };
  render_number(spec, is_signed ? sign_of(spec, negative) : '\0', 24, write_digits, out);
}

bool locale_has_plain_point() {
  const char* point = nl_langinfo(RADIXCHAR);  // NOLINT(concurrency-mt-unsafe): safe in glibc
  return point[0] == '.' && point[1] == 0;
}

void render_float(const field& spec, double value, text_buffer& out) {
  const char type = static_cast<char>(spec.type | ('a' - 'A'));
  if ((spec.flags & libc_only_flags) != 0 || type == 'a' || !std::isfinite(value) ||
      !locale_has_plain_point()) {
    return render_with_libc(spec, value, out);
  }
  auto style = std::chars_format::general;
  if (type != 'g') style = type == 'f' ? std::chars_format::fixed : std::chars_format::scientific;
  const int precision = spec.precision < 0 ? 6 : spec.precision;
  const auto write_digits = [&](char* first, char* last) {
    return std::to_chars(first, last, std::fabs(value), style, precision).ptr;
  };
  constexpr size_t room_besides_decimals = 320;  // DBL_MAX has 309 digits
  render_number(spec, sign_of(spec, std::signbit(value)),
                room_besides_decimals + static_cast<size_t>(precision), write_digits, out);
}

void render_string(const field& spec, bool wide, column& arguments, text_buffer& out) {
  if (arguments.peek() == wire::null_string) {
    arguments.take();
    return render_with_libc(spec, static_cast<const char*>(nullptr), out);
  }
  const size_t start = out.size();
  if (wide) {
    arguments.take_string<wchar_t>(out);
    std::wstring text((out.size() - start) / sizeof(wchar_t), L'\0');
    std::memcpy(text.data(), out.data() + start, out.size() - start);
    out.resize(start);
    return render_with_libc(spec, text.c_str(), out);
  }
  arguments.take_string(out);  // the device has applied the precision
  pad(spec, start, start, ' ', out);
}

void render_field(const field& spec, conversion::size length, column& arguments, text_buffer& out) {
  const bool wide = length == conversion::size::wide;
  switch (spec.type) {
    case 'd':
    case 'i':
    case 'o':
    case 'u':
    case 'x':
    case 'X': return render_integer(spec, length, arguments.take(), out);
    case 's': return render_string(spec, wide, arguments, out);
    case 'p': return render_with_libc(spec, std::bit_cast<const void*>(arguments.take()), out);
    case 'n': arguments.take(); return;
    case 'c':
      if (wide) return render_with_libc(spec, static_cast<wint_t>(arguments.take()), out);
      out.push_back(static_cast<char>(arguments.take()));
      return pad(spec, out.size() - 1, out.size() - 1, ' ', out);
    default: return render_float(spec, std::bit_cast<double>(arguments.take()), out);
  }
}

std::string spell_for_libc(const conversion& spec) {
  std::string text = "%";
  for (const char flag : std::string_view("-+ #0'")) {
    if ((spec.flags & detail::flag_of(flag)) != 0) text += flag;
  }
  text += "*.*";
  if (detail::is_one_of<'d', 'i', 'o', 'u', 'x', 'X'>(spec.type)) text += "ll";
  if (detail::is_one_of<'c', 's'>(spec.type) && spec.length == conversion::size::wide) text += 'l';
  return text + spec.type;
}

}  // namespace

printf_format::printf_format(const std::string& format) {
  for (const char* at = format.c_str(); *at != 0;) {
    if (*at != '%') {
      tail_ += *at++;
      continue;
    }
    const conversion found = detail::parse_conversion(at + 1);
    if (found.argument != argument_kind::none) {
      steps_.push_back({std::move(tail_), found, spell_for_libc(found)});
      tail_.clear();
    } else if (found.type == '%') {
      tail_ += '%';
    } else {
      tail_.append(at, found.end);
    }
    at = found.end;
  }
}

void printf_format::render(column& arguments, text_buffer& out) const {
  for (const step& next : steps_) {
    append(out, next.literal);
    render_field(resolve(next.conversion, next.for_libc, arguments), next.conversion.length,
                 arguments, out);
  }
  append(out, tail_);
}

}  // namespace devprint
