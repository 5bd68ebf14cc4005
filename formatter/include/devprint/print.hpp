// print, println and format with std::format's grammar, for device and host code.
// docs/device-library.md is the manual.
#pragma once

#include <devprint/detail/format_string.hpp>

namespace devprint {
namespace detail {

template <class... Args>
DEVPRINT_INLINE void print_with(wire::u32 label_bits, const char* format,
                                const Args&... arguments) {
  message out(label_bits, format);
  detail::encode_format(out, format, arguments...);
  out.send();
}

// How format() keeps an argument. A copy lets a formatter return the result of formatting its own
// locals.
enum class keeping : wire::u8 { reference, bytes, copy };

template <class T>
DEVPRINT_INLINE constexpr keeping keeping_of() {
  if (sizeof(T) > 256 && !compiles<own_encoding, T>)
    return keeping::reference;  // NOLINT(bugprone-sizeof-expression)
  if (__is_trivially_copyable(T)) return keeping::bytes;
  return __is_constructible(T, const T&) ? keeping::copy : keeping::reference;
}

template <class T, keeping How = keeping_of<T>()>
class kept_argument {
 public:
  DEVPRINT_INLINE explicit kept_argument(const T& value) : value_(value) {}
  [[nodiscard]] DEVPRINT_INLINE const T& get() const { return value_; }

 private:
  either<How == keeping::copy, T, const T&> value_;
};

template <class T>
class kept_argument<T, keeping::bytes> {
 public:
  DEVPRINT_INLINE explicit kept_argument(const T& value) {
    memcpy(bytes_, const_cast<const void*>(static_cast<const volatile void*>(&value)),
           sizeof bytes_);
  }
  [[nodiscard]] DEVPRINT_INLINE const T& get() const { return *reinterpret_cast<const T*>(bytes_); }

 private:
  alignas(T) char bytes_[sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

template <class... Args>
struct kept_arguments {
  DEVPRINT_INLINE void encode_each(message& /*out*/) const {}
};

template <class First, class... Rest>
struct kept_arguments<First, Rest...> {
  DEVPRINT_INLINE explicit kept_arguments(const First& head, const Rest&... tail)
      : first(head), rest{tail...} {}
  DEVPRINT_INLINE void encode_each(message& out) const {
    detail::encode(out, first.get());
    rest.encode_each(out);
  }

  kept_argument<First> first;
  kept_arguments<Rest...> rest;
};

}  // namespace detail

// The result of format(). It prints as a string does.
template <class... Args>
class formatted {
 public:
  using is_devprint_format = void;

  DEVPRINT_INLINE explicit formatted(const char* format, const Args&... arguments)
      : format_(format), arguments_{arguments...} {}

  DEVPRINT_INLINE void encode_into(detail::message& out) const {
    out.put(wire::head(wire::token::format, sizeof...(Args)));
    arguments_.encode_each(out);
    out.put_string(format_);
  }

 private:
  const char* format_;
  detail::kept_arguments<Args...> arguments_;
};

// Each takes a format and its arguments.
DEVPRINT_FORMAT_FUNCTION(formatted<Args...>, format,
                         { return formatted<Args...>(pattern.text, arguments...); })
DEVPRINT_FORMAT_FUNCTION(void, print, { detail::print_with(0, pattern.text, arguments...); })
DEVPRINT_FORMAT_FUNCTION(void, println, {
  detail::print_with(wire::label::adds_newline, pattern.text, arguments...);
})

DEVPRINT_INLINE void println() { detail::print_with(wire::label::adds_newline, ""); }

}  // namespace devprint

// The same, with the format checked at compile time in C++17 and NVRTC too.
#define DEVPRINT_PRINT(...) DEVPRINT_CHECK_AND_CALL(::devprint::print, __VA_ARGS__)
#define DEVPRINT_PRINTLN(...) DEVPRINT_CHECK_AND_CALL(::devprint::println, __VA_ARGS__)
