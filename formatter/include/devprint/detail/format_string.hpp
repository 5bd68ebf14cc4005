// A format, checked against its arguments as early as the compiler allows.
#pragma once

#include <devprint/detail/format_grammar.hpp>
#include <devprint/ostream.hpp>

// nvcc reports a failed check as an undefined function, and only if the function is the host's.
#if defined(__cpp_consteval) && defined(__NVCC__)
#define DEVPRINT_CHECKED consteval
#elif defined(__cpp_consteval)
#define DEVPRINT_CHECKED DEVPRINT_ANYWHERE consteval

#else
#define DEVPRINT_CHECKED DEVPRINT_INLINE constexpr
#endif

namespace devprint::detail {

template <class... Args>
using shapes_of = argument_shapes<shape_of<bare<Args>>()...>;

// The macros take its type. The first argument is the format.
template <class... Args>
DEVPRINT_ANYWHERE shapes_of<Args...> shapes_after(const char* format, const Args&... arguments);

// Not constexpr, so a call stops the compilation.
DEVPRINT_ANYWHERE void format_does_not_match_its_arguments(format_error cause);

// nvcc loses the caller's line if it evaluates any expression to deduce a call, so neither these
// constructors nor the log functions have one in their signatures.
template <class... Args>
struct checked_format {
  // A literal.
  template <size_type Size>
  DEVPRINT_CHECKED checked_format(const char (&literal)[Size],
                                  const char* in_file = __builtin_FILE(),
                                  wire::u32 at_line = __builtin_LINE())
      : text(literal), file(in_file), line(at_line) {
#ifdef __cpp_consteval
    const format_error cause = shapes_of<Args...>::check(literal);
    if (cause != format_error::none) format_does_not_match_its_arguments(cause);
#endif
  }

  // The host checks these two.
  template <size_type Size>
  DEVPRINT_INLINE constexpr checked_format(char (&written)[Size],
                                           const char* in_file = __builtin_FILE(),
                                           wire::u32 at_line = __builtin_LINE())
      : text(written), file(in_file), line(at_line) {}
  template <class Char>
  DEVPRINT_INLINE constexpr checked_format(Char* const& pointer,
                                           const char* in_file = __builtin_FILE(),
                                           wire::u32 at_line = __builtin_LINE())
      : text(pointer), file(in_file), line(at_line) {}

  const char* text;
  const char* file;
  wire::u32 line;
};

// The arguments go first, so that none has to stay in a register while the text is copied.
template <class... Args>
DEVPRINT_INLINE void encode_format(message& out, const char* format, const Args&... arguments) {
  out.put(wire::head(wire::token::format, sizeof...(Args)));
  (detail::encode(out, arguments), ...);
  out.put_string(format);
}

}  // namespace devprint::detail

namespace devprint {

template <class... Args>
using format_string = typename detail::identity<detail::checked_format<Args...>>::type;

}  // namespace devprint

// Defines `name`(pattern, arguments...) twice: see detail::by_value.
#define DEVPRINT_FORMAT_FUNCTION(Result, name, ...)                                       \
  template <class... Args, typename ::devprint::detail::by_value<Args...>::type = 0>      \
  DEVPRINT_INLINE Result name([[maybe_unused]] format_string<Args...> pattern,            \
                              [[maybe_unused]] Args... arguments)                         \
      __VA_ARGS__ template <class... Args,                                                \
                            typename ::devprint::detail::by_reference<Args...>::type = 0> \
      DEVPRINT_INLINE Result name([[maybe_unused]] format_string<Args...> pattern,        \
                                  [[maybe_unused]] const Args&... arguments) __VA_ARGS__

#define DEVPRINT_FIRST(first, ...) first
#define DEVPRINT_ASSERT_NO_ERROR(name, message, found) \
  static_assert((found) != ::devprint::detail::format_error::name, "devprint: " message);

// Checks a literal format at the line where this is written, and then calls `function` with it. The
// plus makes the format a pointer, which is not checked again.
#define DEVPRINT_CHECK_AND_CALL(function, ...)                                 \
  do {                                                                         \
    constexpr auto devprint_cause = decltype(::devprint::detail::shapes_after( \
        __VA_ARGS__))::check(DEVPRINT_FIRST(__VA_ARGS__, ));                   \
    DEVPRINT_FORMAT_ERRORS(DEVPRINT_ASSERT_NO_ERROR, devprint_cause)           \
    function(+__VA_ARGS__);                                                    \
  } while (false)
