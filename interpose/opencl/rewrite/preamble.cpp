// Every name here is a reserved one, as the build's options may define any other as a macro.
#include "opencl/rewrite/preamble.hpp"

#include <fmt/format.h>

#include "opencl/call_log.hpp"
#include "opencl/gpu_tag.hpp"
#include "opencl/tag.hpp"
#include "support/stable_hash.hpp"

namespace devprint::opencl {
namespace {

// The user's own build has given the warnings, and a -Dprintf among its options stays in force.
constexpr std::string_view frame = R"(#pragma clang diagnostic ignored "-Weverything"
#define __devprint_flat(id, size) (unsigned)(id(0) + size(0) * (id(1) + size(1) * id(2)))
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
  printf("\{lead:03o}{letters}{conversions}" format "", __devprint_group, __devprint_item, ##__VA_ARGS__))";

// OpenCL C has neither a launch id nor, before 2.0, a variable that outlasts a work-group. PTX has.
// Its vprintf returns the number of values, of which the tag has two.
constexpr std::string_view nvidia_definition = R"(
static inline unsigned long __devprint_launch(void) {{
  unsigned long __id;
  __asm__("mov.u64 %0, %%gridid;" : "=l"(__id));
  return __id;
}}
__attribute__((__noinline__)) static unsigned __devprint_count(void) {{
  unsigned __count;
  __asm__ volatile("{{ .global .u32 calls; atom.global.add.u32 %0, [calls], 1; }}" : "=r"(__count));
  return __count;
}}
static inline int __devprint_result(int __values) {{
  return __values >= 2 ? __values - 2 : __values;
}}
#define __devprint_printf(format, ...) __devprint_result(printf( \
  "{conversions}" format "", __devprint_launch() << 32 | __devprint_group, \
  (unsigned long)__devprint_item << {serial_bits} | {module}UL << 32 | __devprint_count(), ##__VA_ARGS__)))";

// PoCL 3 formats a character so fast that a formatted tag would cost five times as much. So after
// each call comes an entry in a call_log, unless it goes on with the same work-item's line and
// no call of that line begins with a newline.
//
// PoCL's compiler replaces the three variables in any function that asks for its work-item. It
// would hide them from itself if they were not weak.
//
// PoCL adds barriers of its own between basic blocks. So between a call and its entry there is no
// branch, and the optimiser may merge neither with another call's.
constexpr std::string_view pocl3_definition = R"(
extern __global char* __constant _printf_buffer __attribute__((__weak__));
extern __global unsigned* __constant _printf_buffer_position __attribute__((__weak__));
extern __constant unsigned _printf_buffer_capacity __attribute__((__weak__));
struct __devprint_header {{ unsigned long __state, __joinable; unsigned __lowest, __group, __logged; }};
__attribute__((__noinline__, __nodebug__)) static void __devprint_log(
    __global char* __text, volatile __global unsigned* __position, unsigned __capacity, unsigned long __who) {{
  const unsigned __end = *__position, __top = __capacity - sizeof(struct __devprint_header);
  if (__end == 0 || __end > __top) return;
  __global struct __devprint_header* const __head = (__global struct __devprint_header*)(__text + __top);
  if (__head->__state != {in_use}UL) *__head = (struct __devprint_header){{{in_use}UL, ~0UL, __top}};
  const unsigned __start = __head->__logged;
  unsigned __lowest = __head->__lowest;
  if (__end == __start || __end + {room} > __lowest) return;
  const bool __leads = __text[__start] == '\n', __ends = __text[__end - 1] == '\n';
  if (__leads || __head->__joinable != __who) {{
    if (__head->__group != __who >> 32 || __start == 0) {{
      __head->__group = __who >> 32;
      *(__global unsigned long*)(__text + (__lowest -= 8)) = {begins_group}UL << 32 | __who >> 32;
    }}
    __head->__lowest = __lowest -= 8;
  }}
  *(__global unsigned long*)(__text + __lowest) = __who << 32 | __end;
  __head->__joinable = __leads || __ends ? ~0UL : __who;
  __head->__logged = __end;
}}
#define __devprint_printf(...) ({{ \
  const unsigned long __devprint_who = (unsigned long)__devprint_group << 32 | __devprint_item; \
  int __devprint_result; \
  __attribute__((__nomerge__)) {{ \
    __devprint_result = printf(__VA_ARGS__); \
    __devprint_log(_printf_buffer, _printf_buffer_position, _printf_buffer_capacity, __devprint_who); \
  }} \
  __devprint_result; }}))";

std::string definition(std::string_view source, std::string_view marker, dialect target) {
  if (target == dialect::standard) {
    return fmt::format(standard_definition, fmt::arg("lead", int{marker.front()}),
                       fmt::arg("letters", marker.substr(1)),
                       fmt::arg("conversions", tag_conversions));
  }
  if (target == dialect::pocl3) {
    return fmt::format(pocl3_definition, fmt::arg("in_use", call_log::header::in_use),
                       fmt::arg("room", call_log::room_for_a_call),
                       fmt::arg("begins_group", call_log::entry::begins_group));
  }
  constexpr size_t modules = (size_t{1} << (gpu_tag::serial_bits - 32)) - 1;
  return fmt::format(
      nvidia_definition,
      fmt::arg("conversions", fmt::format("{}", fmt::join(gpu_tag::conversions, ""))),
      fmt::arg("serial_bits", gpu_tag::serial_bits),
      fmt::arg("module", 1 + stable_hash(source) % modules));
}

}  // namespace

std::string preamble(std::string_view source, std::string_view marker, dialect target) {
  return fmt::format(frame, fmt::arg("definition", definition(source, marker, target)));
}

}  // namespace devprint::opencl
