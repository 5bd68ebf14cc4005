// Which types can be printed, and the tokens that each becomes.
#pragma once

#include <devprint/detail/message.hpp>
#include <devprint/detail/traits.hpp>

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
// ostream's own operator is a member, which this form of call does not find.
template <class T>
using operator_result = decltype(operator<<(lvalue<ostream>(), lvalue<const T>()));
template <class T>
using range_element = decltype(*(lvalue<const T>().data() + lvalue<const T>().size()));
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

// Only a user's own type counts, or an int could reach an operator by an implicit conversion.
template <class T>
DEVPRINT_INLINE constexpr bool has_operator() {
  if constexpr (__is_class(T) || __is_union(T) || __is_enum(T)) {
    return !compiles<own_encoding, T> && compiles<operator_result, T>;
  } else {
    return false;
  }
}

// How many members a type such as float3 or dim3 has; 0 for any other type.
template <class T>
DEVPRINT_INLINE constexpr wire::u32 vector_size() {
  if constexpr (compiles<member_x, T>) {
    constexpr bool has_y = compiles<member_y, T>;
    constexpr bool has_z = has_y && compiles<member_z, T>;
    constexpr wire::u32 size = 1U + has_y + has_z + (has_z && compiles<member_w, T>);
    return sizeof(T) == size * sizeof(member_x<T>) ? size : 0;
  } else {
    return 0;
  }
}

template <class T>
inline constexpr bool is_small_float =
    sizeof(T) <= 2 &&
    (compiles<as_float, T> || compiles<half_as_float, T> || compiles<bfloat_as_float, T>);

template <class T>
DEVPRINT_INLINE float to_float(const T& value) {
  if constexpr (compiles<as_float, T>) {
    return static_cast<float>(value);
  } else if constexpr (compiles<half_as_float, T>) {
    return __half2float(value);
  } else {
    return __bfloat162float(value);
  }
}

enum class encoding : wire::u8 {
  none,
  by_formatter,
  by_operator,
  by_itself,
  boolean,
  character,
  integer,
  enumeration,
  float32,  // also half, bfloat16, fp8 and their like, all of which it holds exactly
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
  } else if constexpr (how == encoding::array) {
    return shape_around<bare<decltype(lvalue<T>()[0])>>(true);
  } else if constexpr (how == encoding::range) {
    return shape_around<bare<range_element<T>>>(true);
  } else if constexpr (how == encoding::vector) {
    return is_same<member_x<T>, char> ? wire::integer + wire::nested
                                      : shape_around<member_x<T>>(false);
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

template <class To, class From>
DEVPRINT_INLINE To bits_of(From value) {
  To bits;
  memcpy(&bits, static_cast<const void*>(&value), sizeof bits);
  return bits;
}

// Defined beside ostream.
template <class T>
DEVPRINT_ANYWHERE void encode_by_operator(message& out, const T& value);
template <class T>
DEVPRINT_INLINE void encode(message& out, const T& value);

template <class T>
DEVPRINT_INLINE void encode_integer(message& out, T value) {
  constexpr auto kind = T(-1) < T(1) ? wire::token::signed_integer : wire::token::unsigned_integer;
  out.put(wire::head(kind, sizeof value <= 4 ? static_cast<wire::u32>(value) : 0, sizeof value));
  if constexpr (sizeof value >= 8) out.put(static_cast<wire::u64>(value));
  if constexpr (sizeof value == 16) out.put(static_cast<wire::u64>(value >> 64));
}

template <class Element>
DEVPRINT_ANYWHERE void encode_elements(message& out, const Element* first, wire::u32 size) {
  if constexpr (is_same<Element, char>) {
    out.put_text(first, size);
  } else {
    out.put(wire::head(wire::token::list, size, shape_around<bare<Element>>(false)));
    DEVPRINT_KEEP_LOOP
    for (wire::u32 at = 0; at < size; ++at) encode(out, first[at]);
  }
}

// HIP's char4 has members of plain char, which are numbers.
template <class T>
DEVPRINT_INLINE void encode_member(message& out, T value) {
  if constexpr (is_same<T, char>) {
    encode_integer(out, static_cast<signed char>(value));
  } else {
    encode(out, value);
  }
}

template <class T>
DEVPRINT_INLINE void encode(message& out, const T& value) {
  using wire::head;
  using wire::token;
  using type = bare<T>;
  constexpr encoding how = encoding_of<type>();
  [[maybe_unused]] constexpr wire::shape shape = shape_of<type>();
  if constexpr (how == encoding::by_formatter) {
    encode(out, formatter<type>().format(value));
  } else if constexpr (how == encoding::by_operator) {
    encode_by_operator(out, value);
  } else if constexpr (how == encoding::by_itself) {
    value.encode_into(out);
  } else if constexpr (how == encoding::boolean) {
    out.put(head(token::boolean, value ? 1 : 0));
  } else if constexpr (how == encoding::character) {
    out.put(head(token::character, static_cast<wire::u8>(value)));
  } else if constexpr (how == encoding::integer) {
    encode_integer<type>(out, value);
  } else if constexpr (how == encoding::enumeration) {
    encode_integer(out, static_cast<__underlying_type(type)>(value));
  } else if constexpr (how == encoding::float32) {
    out.put(head(token::float32, bits_of<wire::u32>(to_float(const_cast<const type&>(value)))));
  } else if constexpr (how == encoding::float64) {
    out.put(head(token::float64));
    out.put(bits_of<wire::u64>(static_cast<double>(value)));
  } else if constexpr (how == encoding::string) {
    out.put_string(value);
  } else if constexpr (how == encoding::pointer) {
    out.put(head(token::pointer));
    out.put(bits_of<wire::u64, type>(value));
  } else if constexpr (how == encoding::array && shape == wire::text) {
    out.put_string(const_cast<const char*>(value), extent<type>);
  } else if constexpr (how == encoding::array) {
    encode_elements(out, value, extent<type>);
  } else if constexpr (how == encoding::range) {
    encode_elements(out, value.data(), static_cast<wire::u32>(value.size()));
  } else if constexpr (how == encoding::vector) {
    constexpr wire::u32 size = vector_size<type>();
    out.put(head(token::tuple, size, shape));
    encode_member<member_x<type>>(out, value.x);
    if constexpr (size > 1) encode_member<member_y<type>>(out, value.y);
    if constexpr (size > 2) encode_member<member_z<type>>(out, value.z);
    if constexpr (size > 3) encode_member<member_w<type>>(out, value.w);
  }
}

}  // namespace detail

// A pointer with a length: prints as a list, or with chars as a string.
template <class T>
class span {
 public:
  template <class Size>
  DEVPRINT_INLINE constexpr span(const T* data, Size size)
      : data_(data), size_(size > 0 ? static_cast<wire::u32>(size) : 0) {}

  [[nodiscard]] DEVPRINT_INLINE constexpr const T* data() const { return data_; }
  [[nodiscard]] DEVPRINT_INLINE constexpr wire::u32 size() const { return size_; }

 private:
  const T* data_;
  wire::u32 size_;
};

}  // namespace devprint
