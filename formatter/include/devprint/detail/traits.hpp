// The few type traits that the headers need. NVRTC has no <type_traits>.
#pragma once

#include <devprint/detail/config.h>

namespace devprint::detail {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T, class... Set>
inline constexpr bool is_any_of = (is_same<T, Set> || ...);

template <class T>
struct identity {
  using type = T;
};

template <class T>
struct strip : identity<T> {};
template <class T>
struct strip<T&> : strip<T> {};
template <class T>
struct strip<T&&> : strip<T> {};
template <class T>
struct strip<const T> : identity<T> {};
template <class T>
struct strip<volatile T> : identity<T> {};
template <class T>
struct strip<const volatile T> : identity<T> {};

// Without reference, const or volatile.
template <class T>
using bare = typename strip<T>::type;

template <bool Condition>
struct condition {};
template <>
struct condition<true> : identity<int> {};
template <bool Condition>
using only_if = typename condition<Condition>::type;

template <bool Condition, class IfTrue, class IfFalse>
struct choice : identity<IfTrue> {};
template <class IfTrue, class IfFalse>
struct choice<false, IfTrue, IfFalse> : identity<IfFalse> {};
template <bool Condition, class IfTrue, class IfFalse>
using either = typename choice<Condition, IfTrue, IfFalse>::type;

template <class T>
DEVPRINT_ANYWHERE T& lvalue();

template <template <class> class Expression, class T, class = void>
inline constexpr bool compiles = false;
template <template <class> class Expression, class T>
inline constexpr bool compiles<Expression, T, decltype(void(sizeof(identity<Expression<T>>)))> =
    true;

using size_type = decltype(sizeof 0);

template <class T>
inline constexpr bool is_pointer = false;
template <class T>
inline constexpr bool is_pointer<T*> = true;

template <class T>
inline constexpr size_type extent = 0;
template <class T, size_type Size>
inline constexpr size_type extent<T[Size]> = Size;

// nvcc warns of any mention of the type in device code.
template <class T>
inline constexpr bool is_long_double = false;
#ifndef __CUDA_ARCH__
template <>
inline constexpr bool is_long_double<long double> = true;
#endif

template <class T>
inline constexpr bool is_integer =
    is_any_of<T, signed char, unsigned char, short, unsigned short, int, unsigned, long,
              unsigned long, long long, unsigned long long>;
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
template <>
inline constexpr bool is_integer<__int128_t> = true;
template <>
inline constexpr bool is_integer<__uint128_t> = true;
#endif

}  // namespace devprint::detail
