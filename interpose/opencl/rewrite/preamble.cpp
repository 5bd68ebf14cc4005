// Every name here is a reserved one, as the build's options may define any other as a macro.
#include "opencl/rewrite/preamble.hpp"

#include <fmt/format.h>

#include "opencl/tag.hpp"

namespace devprint::opencl {
namespace {

// The user's own build has given the warnings, and a -Dprintf among its options stays in force.
constexpr std::string_view frame = R"(#pragma clang diagnostic ignored "-Weverything"
#define __devprint_marker "\{lead:03o}{letters}"
#define __devprint_flat(id, size) (uint)(id(0) + size(0) * (id(1) + size(1) * id(2)))
#define __devprint_group __devprint_flat(get_group_id, get_num_groups)
#define __devprint_item __devprint_flat(get_local_id, get_local_size)
{definition}
#ifndef printf
#define printf(...) __devprint_printf(__VA_ARGS__)
#endif
#line 1
)";

// The empty literal after the format rejects an expression such as "ab" + 1.
constexpr std::string_view standard_definition = R"(
#define __devprint_printf(format, ...) \
  printf(__devprint_marker "{conversions}" format "", __devprint_group, __devprint_item, ##__VA_ARGS__))";

// OpenCL C has neither a launch id nor, before 2.0, a variable that outlasts a work-group. PTX has.
// Its vprintf returns the number of values, of which the tag has two.
constexpr std::string_view nvidia_definition = R"(
static inline ulong __devprint_launch(void) {{
  ulong __id;
  __asm__("mov.u64 %0, %%gridid;" : "=l"(__id));
  return __id;
}}
__attribute__((noinline)) static uint __devprint_count(void) {{
  uint __count;
  __asm__ volatile("{{ .global .u32 calls; atom.global.add.u32 %0, [calls], 1; }}" : "=r"(__count));
  return __count;
}}
static inline int __devprint_result(int __values) {{
  return __values >= 2 ? __values - 2 : __values;
}}
#define __devprint_printf(format, ...) __devprint_result(printf( \
  __devprint_marker "{conversions}" format "", __devprint_launch() << 32 | __devprint_group, \
  (ulong)__devprint_item << {serial_bits} | {module}UL << 32 | __devprint_count(), ##__VA_ARGS__)))";

// PoCL 3 gives each of its threads a buffer, which it writes when that thread's part of a launch is
// done, and formats a character so fast that a formatted tag would cost five times as much. So a
// tag is put in front of a call's text afterwards, unless the call can be joined to the one before
// it (see can_join in arrival_log.cpp). The last word of the buffer, until text reaches it, says
// which work-item could join the latest call. Where a tag has no room, marker leads fill the
// buffer.
//
// PoCL's compiler replaces the three variables in any function that asks for its work-item. It
// would hide them from itself if they were not weak. The extra argument is evaluated last, and so
// after any call or barrier among the others.
//
// PoCL adds barriers of its own between basic blocks. So from the beginning to the end of a call
// there is no branch, and nothing that the optimiser may merge with another call's.
constexpr std::string_view pocl3_definition = R"(
extern __global char* __constant _printf_buffer __attribute__((weak));
extern __global uint* __constant _printf_buffer_position __attribute__((weak));
extern __constant uint _printf_buffer_capacity __attribute__((weak));
__attribute__((noinline)) static void __devprint_insert(
    __global char* __text, __global uint* __position, uint __capacity, uint __start, ulong __who) {
  const uint __group = __who >> 32, __item = __who;
  const uint __group_digits = (35 - clz(__group | 1)) / 4, __item_digits = (35 - clz(__item | 1)) / 4;
  const uint __marker_size = sizeof(__devprint_marker) - 1;
  const uint __size = __marker_size + __group_digits + __item_digits + 2;
  const uint __end = min(*__position + __size, __capacity);
  *__position = __end;
  if (__end <= __capacity - 8)
    *(__global ulong*)(__text + __capacity - 8) = __text[__start] == '\n' ? ~0UL : __who;
  if (__start + __size > __capacity) {
    for (uint __at = __start; __at < __end; ++__at) __text[__at] = __devprint_marker[0];
    return;
  }
  for (uint __at = __end; __at-- > __start + __size;) __text[__at] = __text[__at - __size];
  __text += __start;
  for (uint __at = 0; __at < __marker_size; ++__at) *__text++ = __devprint_marker[__at];
  for (uint __at = __group_digits; __at--;) *__text++ = "0123456789abcdef"[__group >> 4 * __at & 15];
  *__text++ = '.';
  for (uint __at = __item_digits; __at--;) *__text++ = "0123456789abcdef"[__item >> 4 * __at & 15];
  *__text = ';';
}
__attribute__((noinline, nomerge)) static uint __devprint_begin(volatile __global uint* __position) {
  return *__position;
}
__attribute__((noinline, nomerge)) static void __devprint_end(
    __global char* __text, __global uint* __position, uint __capacity, uint __start, ulong __who) {
  const uint __end = *__position;
  if (__end != __start &&
      (__start == 0 || __end > __capacity - 8 || *(__global ulong*)(__text + __capacity - 8) != __who ||
       __text[__start - 1] == '\n' || __text[__start] == '\n'))
    __devprint_insert(__text, __position, __capacity, __start, __who);
}
#define __devprint_printf(...) ({ \
  const ulong __devprint_who = (ulong)__devprint_group << 32 | __devprint_item; \
  uint __devprint_start; \
  const int __devprint_result = \
      printf(__VA_ARGS__, __devprint_start = __devprint_begin(_printf_buffer_position)); \
  __devprint_end(_printf_buffer, _printf_buffer_position, _printf_buffer_capacity, __devprint_start, \
                 __devprint_who); \
  __devprint_result; }))";

std::string definition(std::string_view source, dialect target) {
  if (target == dialect::pocl3) return std::string(pocl3_definition);
  if (target == dialect::standard)
    return fmt::format(standard_definition, fmt::arg("conversions", tag_conversions));
  constexpr size_t modules = (size_t{1} << (serial_bits - 32)) - 1;
  return fmt::format(nvidia_definition, fmt::arg("conversions", gpu_tag_conversions),
                     fmt::arg("serial_bits", serial_bits),
                     fmt::arg("module", 1 + std::hash<std::string_view>()(source) % modules));
}

}  // namespace

std::string preamble(std::string_view source, std::string_view marker, dialect target) {
  return fmt::format(frame, fmt::arg("lead", int{marker_lead}),
                     fmt::arg("letters", marker.substr(1)),
                     fmt::arg("definition", definition(source, target)));
}

}  // namespace devprint::opencl
