// Which types can be printed, and in which way.
#pragma once

#include <devprint/detail/traits.hpp>
#include <devprint/wire_message.hpp>

// As a base of ostream, this lets a global operator<< be found for a type of any namespace.
struct devprint_global_operators {};

namespace devprint {

// Specialize this with a function format(const T&) that returns anything printable.
template <class T, class = void>
struct formatter {};

class ostream;

namespace detail {

template <class T>
using formatter_result = decltype(formatter<T>().format(lvalue<const T>()));

namespace probe {

// An operator that a type reaches only by an implicit conversion is ambiguous with this one.
struct any_value {
  template <class T>
  DEVPRINT_ANYWHERE any_value(const T& value);
};
DEVPRINT_ANYWHERE any_value operator<<(ostream& out, any_value value);

// ostream's own operator is a member, which this form of call does not find.
template <class T>
using operator_result =
    only_if<!is_same<decltype(operator<<(lvalue<ostream>(), lvalue<const T>())), any_value>>;

}  // namespace probe

template <class T>
using range_element = decltype(*(lvalue<const T>().data() + lvalue<const T>().size()));
template <class T>
using subscript = decltype(lvalue<const T>()[0]);
template <class T>
using constant_value = only_if<__is_empty(T) && sizeof(T::value) != 0>;
template <class T>
using as_float = decltype(static_cast<float>(lvalue<const T>()));
// For builds that turn the conversions off, as PyTorch's extensions do.
template <class T>
using half_as_float = decltype(__half2float(lvalue<const T>()));
template <class T>
using bfloat_as_float = decltype(__bfloat162float(lvalue<const T>()));
template <class T>
using member_x = bare<decltype(lvalue<T>().x)>;
template <class T>
using member_y = bare<decltype(lvalue<T>().y)>;
template <class T>
using member_z = bare<decltype(lvalue<T>().z)>;
template <class T>
using member_w = bare<decltype(lvalue<T>().w)>;
template <class T>
using own_encoding = typename T::is_devprint_format;

// Only a user's own type counts, or a short could be promoted to reach an operator.
template <class T>
DEVPRINT_INLINE constexpr bool has_operator() {
  if constexpr (__is_class(T) || __is_union(T) || __is_enum(T)) {
    return !compiles<own_encoding, T> && compiles<probe::operator_result, T>;
  } else {
    return false;
  }
}

// The members of clang's threadIdx and its like are not stored, and may be proxies.
template <class T, bool = __is_empty(T)>
struct vector_member : identity<member_x<T>> {};
template <class T>
struct vector_member<T, true> : identity<unsigned> {};

// How many members a type such as float3 or dim3 has; 0 for any other type.
template <class T>
DEVPRINT_INLINE constexpr wire::u32 vector_size() {
  if constexpr (compiles<member_x, T>) {
    constexpr bool has_y = compiles<member_y, T>;
    constexpr bool has_z = has_y && compiles<member_z, T>;
    constexpr wire::u32 size = 1U + has_y + has_z + (has_z && compiles<member_w, T>);
    bool is_alike = true;
    if constexpr (size > 1) is_alike = is_same<member_x<T>, member_y<T>>;
    if constexpr (size > 2) is_alike = is_alike && is_same<member_x<T>, member_z<T>>;
    if constexpr (size > 3) is_alike = is_alike && is_same<member_x<T>, member_w<T>>;
    return (is_alike && sizeof(T) == size * sizeof(member_x<T>)) || __is_empty(T) ? size : 0;
  } else {
    return 0;
  }
}

template <class T>
inline constexpr bool is_small_float =
    sizeof(T) <= 2 &&
    (compiles<as_float, T> || compiles<half_as_float, T> || compiles<bfloat_as_float, T>);

enum class encoding : wire::u8 {
  none,
  by_formatter,
  by_operator,
  by_itself,
  boolean,
  character,
  integer,
  enumeration,
  constant,  // such as std::integral_constant
  float32,   // also half, bfloat16, fp8 and their like, all of which it holds exactly
  float64,
  string,
  pointer,
  array,
  range,
  vector,
};

template <class T>
DEVPRINT_INLINE constexpr encoding encoding_of() {
  // NOLINTBEGIN(readability-braces-around-statements,bugprone-branch-clone)
  // clang-format off
  if constexpr (compiles<formatter_result, T>) return encoding::by_formatter;
  else if constexpr (has_operator<T>()) return encoding::by_operator;
  else if constexpr (is_same<T, bool>) return encoding::boolean;
  else if constexpr (is_same<T, char>) return encoding::character;
  else if constexpr (is_integer<T>) return encoding::integer;
  else if constexpr (is_same<T, float>) return encoding::float32;
  else if constexpr (is_same<T, double> || is_long_double<T>) return encoding::float64;
  else if constexpr (is_any_of<T, char*, const char*>) return encoding::string;
  else if constexpr (is_pointer<T> || is_same<T, decltype(nullptr)>) return encoding::pointer;
  else if constexpr (extent<T> != 0) return encoding::array;
  else if constexpr (__is_enum(T)) return encoding::enumeration;
  else if constexpr (compiles<own_encoding, T>) return encoding::by_itself;
  else if constexpr (compiles<range_element, T>) return encoding::range;
  else if constexpr (compiles<constant_value, T>) return encoding::constant;
  else if constexpr (is_small_float<T>) return encoding::float32;
  else return vector_size<T>() != 0 ? encoding::vector : encoding::none;
  // clang-format on
  // NOLINTEND(readability-braces-around-statements,bugprone-branch-clone)
}

template <class T>
DEVPRINT_INLINE constexpr wire::shape shape_of();

template <class Element>
DEVPRINT_INLINE constexpr wire::shape shape_around(bool chars_are_text) {
  if (is_same<Element, char> && chars_are_text) return wire::text;
  return static_cast<wire::shape>(shape_of<Element>() + wire::nested);
}

template <class T>
DEVPRINT_INLINE constexpr wire::shape shape_of() {
  constexpr encoding how = encoding_of<T>();
  static_assert(how != encoding::none,
                "devprint cannot print this type: specialize devprint::formatter for it, or "
                "declare operator<<(devprint::ostream&, const T&)");
  if constexpr (how == encoding::by_formatter) {
    return shape_of<bare<formatter_result<T>>>();
  } else if constexpr (how == encoding::constant) {
    return shape_of<bare<decltype(T::value)>>();
  } else if constexpr (how == encoding::array) {
    return shape_around<bare<decltype(lvalue<T>()[0])>>(true);
  } else if constexpr (how == encoding::range) {
    return shape_around<bare<range_element<T>>>(true);
  } else if constexpr (how == encoding::vector) {
    using member = typename vector_member<T>::type;
    return is_same<member, char> ? wire::integer + wire::nested : shape_around<member>(false);
  } else {
    switch (how) {
      case encoding::boolean: return wire::boolean;
      case encoding::character: return wire::character;
      case encoding::integer:
      case encoding::enumeration: return wire::integer;
      case encoding::float32:
      case encoding::float64: return wire::floating;
      case encoding::pointer: return wire::pointer;
      default: return wire::text;
    }
  }
}

// Device code cannot refer to a host constexpr variable, but it can copy one.
template <class T>
DEVPRINT_INLINE constexpr bool is_passed_by_value() {
  if constexpr (__is_class(T)) {
    return __is_trivially_copyable(T) && !__is_empty(T) && vector_size<T>() != 0;
  } else {
    return !__is_union(T) && !is_pointer<T> && extent<T> == 0;
  }
}

// Each has a member `type` if the arguments are to be passed in that way.
template <class... Args>
struct by_value : condition<(is_passed_by_value<bare<Args>>() && ...)> {};
template <class... Args>
struct by_reference : condition<!(is_passed_by_value<bare<Args>>() && ...)> {};

}  // namespace detail
}  // namespace devprint
