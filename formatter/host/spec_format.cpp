// fmt gives the digits of integers. Floats come from std::to_chars, by
// which std::format is defined: fmt's shortest, hexadecimal and alternate forms differ from it.
#include "host/spec_format.hpp"

#include <fmt/compile.h>

#include <charconv>
#include <climits>
#include <clocale>
#include <cmath>
#include <cstring>
#include <cwchar>
#include <string>

namespace devprint {
namespace {

// Makes room for `size` bytes at `at`, and returns it.
char* open_gap(text_buffer& out, size_t at, size_t size) {
  const size_t moved = out.size() - at;
  extend(out, size);
  std::memmove(out.data() + at + size, out.data() + at, moved);
  return out.data() + at;
}

void insert_fill(const format_spec& spec, size_t at, size_t count, text_buffer& out) {
  char* gap = open_gap(out, at, count * spec.fill_bytes);
  if (spec.fill_bytes == 1) {
    std::fill_n(gap, count, spec.fill[0]);
    return;
  }
  for (; count != 0; --count) gap = std::copy_n(spec.fill, spec.fill_bytes, gap);
}

size_t missing_columns(const format_spec& spec, size_t columns) {
  return std::max(static_cast<size_t>(std::max(spec.width.value, 0)), columns) - columns;
}

void pad(const format_spec& spec, char usual_align, size_t start, size_t missing,
         text_buffer& out) {
  if (missing == 0) return;
  const char align = spec.align != 0 ? spec.align : usual_align;
  const size_t before = align == '<' ? 0 : missing / (align == '^' ? 2 : 1);
  insert_fill(spec, start, before, out);
  insert_fill(spec, out.size(), missing - before, out);
}

void put_sign(const format_spec& spec, bool negative, text_buffer& out) {
  if (negative || spec.sign == '+' || spec.sign == ' ') out.push_back(negative ? '-' : spec.sign);
}

// The number begins at `start`, and its digits at `digits`.
void finish_number(const format_spec& spec, size_t start, size_t digits, bool may_zero,
                   text_buffer& out) {
  if (spec.type >= 'A' && spec.type <= 'Z') {
    for (char& c : std::span(out.data() + start, out.size() - start))
      c = c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  const size_t missing = missing_columns(spec, out.size() - start);
  if (spec.zero && spec.align == 0 && may_zero) {
    std::fill_n(open_gap(out, digits, missing), missing, '0');
  } else {
    pad(spec, '>', start, missing, out);
  }
}

char lower_type(const format_spec& spec) {
  return spec.type != 0 ? static_cast<char>(spec.type | ('a' - 'A')) : '\0';
}

template <class Unsigned>
void put_digits(char type, Unsigned value, text_buffer& out) {
  constexpr size_t room = sizeof value * CHAR_BIT;
  char* const first = extend(out, room);
  char* last = nullptr;
  switch (type) {
    case 'b': last = fmt::format_to(first, FMT_COMPILE("{:b}"), value); break;
    case 'o': last = fmt::format_to(first, FMT_COMPILE("{:o}"), value); break;
    case 'x': last = fmt::format_to(first, FMT_COMPILE("{:x}"), value); break;
    default: last = fmt::format_to(first, FMT_COMPILE("{}"), value);
  }
  out.resize(static_cast<size_t>(last - out.data()));
}

// '#' asks for a point, and with 'g' for the zeros that make up `significant` digits.
void keep_point_and_zeros(size_t digits, char exponent, size_t significant, text_buffer& out) {
  const std::string_view number = view(out).substr(digits);
  const std::string_view mantissa = number.substr(0, number.find(exponent));
  const bool has_point = mantissa.find('.') != std::string_view::npos;
  const size_t leading = mantissa.find_first_not_of("0.");
  const std::string_view counted =
      leading != std::string_view::npos ? mantissa.substr(leading) : "0";
  const size_t present = counted.size() - static_cast<size_t>(std::ranges::count(counted, '.'));
  const size_t added = std::max(significant, present) - present + (has_point ? 0 : 1);
  char* const gap = open_gap(out, digits + mantissa.size(), added);
  std::fill_n(gap, added, '0');
  if (!has_point) *gap = '.';
}

template <class Float>
void write_any_float(const format_spec& spec, Float value, text_buffer& out) {
  const size_t start = out.size();
  put_sign(spec, std::signbit(value), out);
  const size_t digits = out.size();
  value = std::fabs(value);
  const char type = lower_type(spec);
  const bool is_shortest = spec.precision.value < 0 && (type == 0 || type == 'a');
  const int precision = spec.precision.value < 0 ? 6 : spec.precision.value;
  auto style = std::chars_format::general;
  if (type == 'a') style = std::chars_format::hex;
  if (type == 'e') style = std::chars_format::scientific;
  if (type == 'f') style = std::chars_format::fixed;

  constexpr size_t room_besides_decimals = 320;  // DBL_MAX has 309 digits
  char* const first = extend(out, room_besides_decimals + static_cast<size_t>(precision));
  char* last = out.data() + out.size();
  if (!is_shortest) {
    last = std::to_chars(first, last, value, style, precision).ptr;
  } else {
    last =
        (type == 'a' ? std::to_chars(first, last, value, style) : std::to_chars(first, last, value))
            .ptr;
  }
  out.resize(static_cast<size_t>(last - out.data()));
  if (spec.alternate && std::isfinite(value))
    keep_point_and_zeros(digits, type == 'a' ? 'p' : 'e',
                         type == 'g' ? static_cast<size_t>(precision) : 0, out);
  finish_number(spec, start, digits, std::isfinite(value), out);
}

void escape(size_t start, char quote, text_buffer& out) {
  const std::string raw(view(out).substr(start));
  out.resize(start);
  out.push_back(quote);
  for (const char c : raw) {
    if (const size_t named = std::string_view("\t\n\r").find(c); named != std::string_view::npos) {
      append(out, std::array{"\\t", "\\n", "\\r"}[named]);
    } else if (static_cast<uint8_t>(c) < ' ' || c == '\x7f') {
      fmt::format_to(fmt::appender(out), "\\u{{{:x}}}", int{c});
    } else {
      if (c == quote || c == '\\') out.push_back('\\');
      out.push_back(c);
    }
  }
  out.push_back(quote);
}

struct glyph {
  size_t bytes = 1;
  size_t columns = 1;
};

// Text is UTF-8, whatever the program's locale. An invalid byte takes one column.
glyph first_glyph(std::string_view text) {
  if (static_cast<uint8_t>(text.front()) < 0x80) return {};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t programs = uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it has a state of its own
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int columns = wcwidth(code);
  uselocale(programs);
  return bytes > text.size() ? glyph()
                             : glyph{bytes, columns < 0 ? 1 : static_cast<size_t>(columns)};
}

// Cuts the text from `start` on to the precision, and returns its width.
size_t fit_columns(const format_spec& spec, size_t start, text_buffer& out) {
  const auto most = static_cast<size_t>(spec.precision.value);  // no limit if absent
  size_t columns = 0;
  for (std::string_view rest = view(out).substr(start); !rest.empty();) {
    const glyph next = first_glyph(rest);
    if (columns + next.columns > most) {
      out.resize(out.size() - rest.size());
      break;
    }
    columns += next.columns;
    rest.remove_prefix(next.bytes);
  }
  return columns;
}

}  // namespace

bool write_integer(const format_spec& spec, wide_integer value, text_buffer& out) {
  const size_t start = out.size();
  const char type = lower_type(spec);
  if (type == 'c') {
    if (value.magnitude > static_cast<unsigned>(value.negative ? -CHAR_MIN : CHAR_MAX))
      return false;
    out.push_back(static_cast<char>(value.negative ? 0 - value.magnitude : value.magnitude));
    pad(spec, '<', start, missing_columns(spec, 1), out);
    return true;
  }
  put_sign(spec, value.negative, out);
  if (spec.alternate && (type == 'b' || type == 'x')) append(out, type == 'b' ? "0b" : "0x");
  if (spec.alternate && type == 'o' && value.magnitude != 0) out.push_back('0');
  const size_t digits = out.size();
  if (value.magnitude <= UINT64_MAX) {
    put_digits(type, static_cast<uint64_t>(value.magnitude), out);
  } else {
    put_digits(type, value.magnitude, out);
  }
  finish_number(spec, start, digits, true, out);
  return true;
}

void write_float(const format_spec& spec, float value, text_buffer& out) {
  write_any_float(spec, value, out);
}

void write_float(const format_spec& spec, double value, text_buffer& out) {
  write_any_float(spec, value, out);
}

void finish_text(const format_spec& spec, size_t start, text_buffer& out, char quote) {
  if (spec.type == '?') escape(start, quote, out);
  if (spec.width.value <= 0 && spec.precision.value < 0) return;
  pad(spec, '<', start, missing_columns(spec, fit_columns(spec, start, out)), out);
}

}  // namespace devprint
