// std::format's grammar. The compiler checks formats with it, and the host renders them with it.
#pragma once

#include <devprint/wire_message.hpp>

namespace devprint::detail {

// X(name, message)
#define DEVPRINT_FORMAT_ERRORS(X, ...)                                                             \
  X(unmatched_brace, "a brace has no partner; write {{ or }} to print one", __VA_ARGS__)           \
  X(too_few_arguments, "the format needs more arguments than it is given", __VA_ARGS__)            \
  X(too_many_arguments, "the format has no {} for some of its arguments", __VA_ARGS__)             \
  X(mixed_numbering, "the format mixes {} with numbered fields such as {0}", __VA_ARGS__)          \
  X(malformed_field,                                                                               \
    "a field is not of the form {[index][:[[fill]align][sign][#][0][width]"                        \
    "[.precision][type]]}",                                                                        \
    __VA_ARGS__)                                                                                   \
  X(wrong_type, "a field's type, sign, #, 0 or precision does not suit its argument", __VA_ARGS__) \
  X(size_not_integer, "a width or precision comes from an argument that is no integer",            \
    __VA_ARGS__)                                                                                   \
  X(size_out_of_range, "a width or precision is negative or over 2^28", __VA_ARGS__)

#define DEVPRINT_ERROR_NAME(name, message, ...) name,
enum class format_error : wire::u8 { none, DEVPRINT_FORMAT_ERRORS(DEVPRINT_ERROR_NAME, ) };
#undef DEVPRINT_ERROR_NAME

struct format_spec {
  static constexpr int absent = -1;
  static constexpr int max_size = 1 << 28;

  // A width or a precision.
  struct size {
    int value = absent;
    bool is_index = false;  // of the argument that gives it
  };

  char fill[4] = {' '};
  wire::u8 fill_bytes = 1;
  char align = 0;
  char sign = 0;
  char type = 0;
  bool alternate = false;
  bool zero = false;
  bool localized = false;
  size width;
  size precision;
};

struct format_checker {
  DEVPRINT_INLINE constexpr void on_literal(const char* /*begin*/, const char* /*end*/) {}
  DEVPRINT_INLINE constexpr void on_field(int /*argument*/) {}
  // For the last field. Depth 0 is the argument itself, and 1 its elements.
  DEVPRINT_INLINE constexpr void on_spec(int /*depth*/, const format_spec& /*spec*/) {}
};

// `Handler` has format_checker's functions.
template <class Handler>
class format_parser {
 public:
  DEVPRINT_INLINE constexpr format_parser(const char* begin, const char* end,
                                          const wire::shape* shapes, int count, Handler& handler)
      : at_(begin), end_(end), shapes_(shapes), count_(count), handler_(handler) {}

  DEVPRINT_ANYWHERE constexpr format_error parse() {
    while (at_ != end_ && error_ == format_error::none) {
      const char* const literal = at_;
      while (at_ != end_ && *at_ != '{' && *at_ != '}') ++at_;
      const bool doubled = at_ != end_ && peek(1) == *at_;
      handler_.on_literal(literal, doubled ? at_ + 1 : at_);
      if (doubled) {
        at_ += 2;
      } else if (accept('{')) {
        parse_field();
      } else {
        require(at_ == end_, format_error::unmatched_brace);
      }
    }
    require(is_numbered_ || next_argument_ == count_, format_error::too_many_arguments);
    return error_;
  }

 private:
  DEVPRINT_ANYWHERE static constexpr bool contains(const char* set, char c) {
    while (*set != 0 && *set != c) ++set;
    return *set != 0;
  }
  [[nodiscard]] DEVPRINT_ANYWHERE constexpr char peek(int ahead = 0) const {
    return ahead < end_ - at_ ? at_[ahead] : '\0';
  }
  [[nodiscard]] DEVPRINT_ANYWHERE constexpr bool at_digit() const {
    return peek() >= '0' && peek() <= '9';
  }
  DEVPRINT_ANYWHERE constexpr bool accept(char c) { return peek() == c && *at_++ == c; }
  DEVPRINT_ANYWHERE constexpr bool require(bool holds, format_error otherwise) {
    if (!holds && error_ == format_error::none) error_ = otherwise;
    return error_ == format_error::none;
  }
  DEVPRINT_ANYWHERE constexpr void close_brace() {
    require(at_ != end_, format_error::unmatched_brace);
    require(accept('}'), format_error::malformed_field);
  }

  // Stops growing once it is past max_size.
  DEVPRINT_ANYWHERE constexpr int parse_number() {
    constexpr int too_large = format_spec::max_size + 1;
    int value = 0;
    for (; at_digit(); ++at_)
      value = value > too_large / 10 ? too_large : value * 10 + (*at_ - '0');
    return value;
  }

  // The result is an argument's index only if there is no error.
  DEVPRINT_ANYWHERE constexpr int parse_argument() {
    const bool numbered = at_digit();
    int index = 0;
    if (!accept('0')) index = numbered ? parse_number() : next_argument_++;
    is_numbered_ = is_numbered_ || numbered;
    require(at_ != end_, format_error::unmatched_brace);
    require(peek() == ':' || peek() == '}', format_error::malformed_field);
    require(!is_numbered_ || next_argument_ == 0, format_error::mixed_numbering);
    require(index < count_, format_error::too_few_arguments);
    return index;
  }

  DEVPRINT_ANYWHERE constexpr format_spec::size parse_size() {
    format_spec::size size;
    if (accept('{')) {
      size = {parse_argument(), true};
      close_brace();
      if (error_ == format_error::none)
        require(shapes_[size.value] == wire::integer, format_error::size_not_integer);
    } else if (at_digit()) {
      size.value = parse_number();
      require(size.value <= format_spec::max_size, format_error::size_out_of_range);
    }
    return size;
  }

  DEVPRINT_ANYWHERE constexpr format_spec parse_spec(bool has_elements) {
    format_spec spec;
    if (peek() == '}' || (has_elements && peek() == ':')) return spec;
    const auto lead = static_cast<wire::u8>(peek());
    int fill_bytes = 1;  // in UTF-8
    while (lead >= 0xC0 && fill_bytes < 4 && (lead & 0x80 >> fill_bytes) != 0) ++fill_bytes;
    if (contains("<^>", peek(fill_bytes)) && peek() != '{') {
      spec.fill_bytes = static_cast<wire::u8>(fill_bytes);
      for (int byte = 0; byte < fill_bytes; ++byte) spec.fill[byte] = *at_++;
    }
    if (contains("<^>", peek())) spec.align = *at_++;
    if (contains("+- ", peek())) spec.sign = *at_++;
    spec.alternate = accept('#');
    spec.zero = accept('0');
    require(peek() != '0', format_error::malformed_field);
    spec.width = parse_size();
    if (accept('.')) {
      spec.precision = parse_size();
      require(spec.precision.value != format_spec::absent, format_error::malformed_field);
    }
    spec.localized = accept('L');
    if (contains("aAbBcdeEfFgGnopPsxX?", peek())) spec.type = *at_++;
    return spec;
  }

  DEVPRINT_ANYWHERE static constexpr bool suits(const format_spec& spec, wire::shape shape) {
    const auto is = [&](const char* types) { return spec.type == 0 || contains(types, spec.type); };
    const bool precise = spec.precision.value != format_spec::absent;
    const bool signs = spec.sign != 0 || spec.alternate;
    const bool plain = !signs && !spec.zero;
    const bool as_glyphs = !signs && (!spec.zero || spec.align != 0);  // align cancels 0
    const bool as_integer = contains("bBdoxX", spec.type);
    switch (shape) {
      case wire::boolean: return !precise && (as_integer || (as_glyphs && is("s")));
      case wire::character: return !precise && (as_integer || (as_glyphs && is("c?")));
      case wire::integer: return !precise && (is("bBdoxX") || (as_glyphs && is("c")));
      case wire::floating: return is("aAeEfFgG");
      case wire::pointer: return !precise && !signs && !spec.localized && is("pP");
      case wire::text: return plain && !spec.localized && is("s?");
      default: return plain && !precise && !spec.localized && is("n");
    }
  }

  // A list takes a spec for itself and, after a colon, one for its elements. A spec that no list
  // could take, such as ".2f", is for the innermost elements.
  DEVPRINT_ANYWHERE constexpr void parse_field() {
    const int argument = parse_argument();
    if (error_ != format_error::none) return;
    handler_.on_field(argument);
    const int innermost = shapes_[argument] / wire::nested;
    for (int depth = 0; depth <= innermost && accept(':'); ++depth) {
      const format_spec spec = parse_spec(depth < innermost);
      if (depth == innermost || !suits(spec, wire::nested)) {
        depth = innermost;
        require(suits(spec, shapes_[argument] % wire::nested), format_error::wrong_type);
      }
      handler_.on_spec(depth, spec);
    }
    close_brace();
  }

  const char* at_;
  const char* end_;
  const wire::shape* shapes_;
  int count_;
  Handler& handler_;
  int next_argument_ = 0;
  bool is_numbered_ = false;
  format_error error_ = format_error::none;
};

template <wire::shape... Shapes>
struct argument_shapes {
  DEVPRINT_ANYWHERE static constexpr format_error check(const char* format) {
    const wire::shape shapes[] = {Shapes..., 0};
    const char* end = format;
    while (*end != 0) ++end;
    format_checker checker;
    return format_parser(format, end, shapes, sizeof...(Shapes), checker).parse();
  }
};

}  // namespace devprint::detail
