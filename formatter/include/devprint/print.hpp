// print, println and format with std::format's grammar, for device and host code.
// docs/device-library.md is the manual.
#pragma once

#include <devprint/detail/format_string.hpp>

namespace devprint {
namespace detail {

template <class... Args>
DEVPRINT_INLINE void print_with(wire::u32 label_bits, const char* format,
                                const Args&... arguments) {
  message out(label_bits);
  encode_format(out, format, arguments...);
  out.send();
}

// One argument of format(). A copy lets a formatter return the result of formatting its own locals.
template <class T, bool Copies = sizeof(T) <= 256 && __is_trivially_copyable(T)>
class kept_argument {
 public:
  DEVPRINT_INLINE explicit kept_argument(const T& value) {
    memcpy(bytes_, const_cast<const bare<T>*>(&value), sizeof bytes_);
  }
  [[nodiscard]] DEVPRINT_INLINE const T& get() const { return *reinterpret_cast<const T*>(bytes_); }

 private:
  alignas(T) char bytes_[sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

template <class T>
class kept_argument<T, false> {
 public:
  DEVPRINT_INLINE explicit kept_argument(const T& value) : value_(&value) {}
  [[nodiscard]] DEVPRINT_INLINE const T& get() const { return *value_; }

 private:
  const T* value_;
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
    encode(out, first.get());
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
    detail::begin_format(out, format_, sizeof...(Args));
    arguments_.encode_each(out);
  }

 private:
  const char* format_;
  detail::kept_arguments<Args...> arguments_;
};

// The result of a nested format() is always copied, as it is a temporary.
template <class... Args>
class detail::kept_argument<formatted<Args...>, false>
    : public kept_argument<formatted<Args...>, true> {
  using kept_argument<formatted<Args...>, true>::kept_argument;
};

template <class... Args>
[[nodiscard]] DEVPRINT_INLINE formatted<Args...> format(format_string<Args...> pattern,
                                                        const Args&... arguments) {
  return formatted<Args...>(pattern.text, arguments...);
}

template <class... Args>
DEVPRINT_INLINE void print(format_string<Args...> pattern, const Args&... arguments) {
  detail::print_with(0, pattern.text, arguments...);
}

template <class... Args>
DEVPRINT_INLINE void println(format_string<Args...> pattern, const Args&... arguments) {
  detail::print_with(wire::label::adds_newline, pattern.text, arguments...);
}

DEVPRINT_INLINE void println() { detail::print_with(wire::label::adds_newline, ""); }

}  // namespace devprint

// The same, with the format checked at compile time in C++17 and NVRTC too.
#define DEVPRINT_PRINT(...) DEVPRINT_CHECK_AND_CALL(::devprint::print, __VA_ARGS__)
#define DEVPRINT_PRINTLN(...) DEVPRINT_CHECK_AND_CALL(::devprint::println, __VA_ARGS__)
