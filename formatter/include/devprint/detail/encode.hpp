// The tokens that each printable type becomes. Calls are qualified, or a user's function of the
// same name could be found through their argument.
#pragma once

#include <devprint/detail/message.hpp>
#include <devprint/detail/printable.hpp>

namespace devprint {
namespace detail {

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

// A view's elements need not lie together, so they are reached by subscript where that is possible.
template <class Elements>
DEVPRINT_ANYWHERE void encode_elements(message& out, const Elements& elements, wire::u32 size,
                                       wire::shape shape) {
  out.put(wire::head(wire::token::list, size, shape));
  DEVPRINT_KEEP_LOOP
  for (wire::u32 at = 0; at < size; ++at) detail::encode(out, elements[at]);
}

// HIP's char4 has members of plain char, which are numbers.
template <class T>
DEVPRINT_INLINE void encode_member(message& out, T value) {
  if constexpr (is_same<T, char>) {
    detail::encode_integer(out, static_cast<signed char>(value));
  } else {
    detail::encode(out, value);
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
    detail::encode(out, formatter<type>().format(value));
  } else if constexpr (how == encoding::by_operator) {
    detail::encode_by_operator(out, value);
  } else if constexpr (how == encoding::by_itself) {
    value.encode_into(out);
  } else if constexpr (how == encoding::boolean) {
    out.put(head(token::boolean, value ? 1 : 0));
  } else if constexpr (how == encoding::character) {
    out.put(head(token::character, static_cast<wire::u8>(value)));
  } else if constexpr (how == encoding::integer) {
    detail::encode_integer<type>(out, value);
  } else if constexpr (how == encoding::enumeration) {
    detail::encode_integer(out, static_cast<__underlying_type(type)>(value));
  } else if constexpr (how == encoding::constant) {
    detail::encode(out, bare<decltype(type::value)>{type::value});
  } else if constexpr (how == encoding::float32) {
    out.put(head(token::float32,
                 detail::bits_of<wire::u32>(detail::to_float(const_cast<const type&>(value)))));
  } else if constexpr (how == encoding::float64) {
    out.put(head(token::float64));
    out.put(detail::bits_of<wire::u64>(static_cast<double>(value)));
  } else if constexpr (how == encoding::string) {
    out.put_string(value);
  } else if constexpr (how == encoding::pointer) {
    out.put(head(token::pointer));
    out.put(detail::bits_of<wire::u64, type>(value));
  } else if constexpr (how == encoding::array && shape == wire::text) {
    out.put_string(const_cast<const char*>(value), extent<type>);
  } else if constexpr (how == encoding::array) {
    detail::encode_elements(out, value, extent<type>, shape);
  } else if constexpr (how == encoding::range && shape == wire::text) {
    out.put_text(const_cast<const char*>(value.data()), static_cast<wire::u32>(value.size()));
  } else if constexpr (how == encoding::range && compiles<subscript, type>) {
    detail::encode_elements(out, value, static_cast<wire::u32>(value.size()), shape);
  } else if constexpr (how == encoding::range) {
    detail::encode_elements(out, value.data(), static_cast<wire::u32>(value.size()), shape);
  } else if constexpr (how == encoding::vector) {
    using member = typename vector_member<type>::type;
    constexpr wire::u32 size = vector_size<type>();
    out.put(head(token::tuple, size, shape));
    detail::encode_member<member>(out, value.x);
    if constexpr (size > 1) detail::encode_member<member>(out, value.y);
    if constexpr (size > 2) detail::encode_member<member>(out, value.z);
    if constexpr (size > 3) detail::encode_member<member>(out, value.w);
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
