// The formatter turns one printf call into a run of vfprintf calls on one thread:
//
//   ("%.*s" for the literal before a '%', then that conversion)*, then "%s" for the last literal
//
// It gives up after a literal if the conversion is malformed or has no argument.
#include "hip/formatter_tap.hpp"

#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <devprint/detail/printf_grammar.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "hip/turns.hpp"
#include "hooks/tap.hpp"
#include "output/notice.hpp"

namespace devprint::hip {
namespace {

using detail::conversion;

struct rocm {
  static constexpr tap_rules rules = {};
};

// One thread's place in the run.
struct call_state {
  std::optional<turns::ticket> turn;
  bool conversion_is_next = false;
  int owed = 0;  // characters by which the last result was short
};
thread_local call_state this_call;

std::atomic<bool> exiting = false;

template <size_t Size>
bool is_format(const char* format, const char (&wanted)[Size]) {
  return std::equal(wanted, wanted + Size, format, std::equal_to());
}

// The argument of a piece that is a single %s conversion, or else null.
const char* string_argument(const char* format, va_list arguments) {
  if (format[0] != '%') return nullptr;
  const conversion spec = detail::parse_conversion(format + 1);
  if (spec.argument != detail::argument_kind::string) return nullptr;
  if (spec.width == conversion::from_argument) va_arg(arguments, int);
  if (spec.precision == conversion::from_argument) va_arg(arguments, int);
  return va_arg(arguments, const char*);
}

// Older runtimes step over a string argument by the length printed, so that padding or a precision
// makes them misread the rest. This is the nearest length that gives the right step, which is in
// words of 8 bytes. Newer runtimes ignore it but for printf's result, which the next piece
// corrects.
int length_for_stepping(const char* text, int printed) {
  const auto lowest = static_cast<int>(std::strlen(text) / 8 * 8);
  return std::clamp(printed, lowest, lowest + 7);
}

// Most pieces are plain text, which needs no formatting.
std::optional<std::string_view> plain_text(const char* format, va_list arguments) {
  const bool has_precision = is_format(format, "%.*s");
  if (!has_precision && !is_format(format, "%s")) return std::nullopt;
  va_list rest;
  va_copy(rest, arguments);
  const int precision = has_precision ? va_arg(rest, int) : conversion::absent;
  const char* const text = va_arg(rest, const char*);
  va_end(rest);
  if (text == nullptr) return std::nullopt;
  return std::string_view(text, strnlen(text, static_cast<size_t>(precision)));
}

int copy_piece(FILE* file, std::string_view text) {
  tap_of<rocm>().write(file, text);
  return static_cast<int>(text.size());
}

int format_piece(FILE* file, const char* format, va_list arguments) {
  // The commonest conversion costs less than setting up vsnprintf does.
  if (!is_format(format, "%d")) return tap_of<rocm>().print(file, format, arguments);
  const fmt::format_int digits(va_arg(arguments, int));
  return copy_piece(file, {digits.data(), digits.size()});
}

int print_piece(FILE* file, const char* format, va_list arguments) {
  if (file != stdout && file != stderr) return std::vfprintf(file, format, arguments);

  call_state& call = this_call;
  if (!call.turn) call.turn = process_local<turns>().take();

  const auto plain = plain_text(format, arguments);
  const bool leading_literal = plain && *plain->end() == '%';
  const bool is_conversion =
      std::exchange(call.conversion_is_next, leading_literal) && !leading_literal;
  const int length = plain ? copy_piece(file, *plain) : format_piece(file, format, arguments);

  int result = length < 0 ? length : std::max(length + std::exchange(call.owed, 0), 0);
  if (is_conversion && length >= 0) {
    const char* const text = plain ? plain->begin() : string_argument(format, arguments);
    result = text != nullptr ? length_for_stepping(text, length) : length;
    call.owed = length - result;
  }
  if (exiting) tap_of<rocm>().flush();
  if (!leading_literal && !is_conversion) {
    process_local<turns>().give_back(*call.turn);
    call = {};
  }
  return result;
}

int print_checked_piece(FILE* file, int /*flag*/, const char* format, va_list arguments) {
  return print_piece(file, format, arguments);
}

[[noreturn]] void write_and_abort() {
  guarded(write_fragments);
  std::abort();
}

// By name, as the function that we wrap may be a profiler's, or chipStar's, which has no formatter.
std::vector<const void*> libraries_named(std::string_view prefix) {
  struct search {
    std::string_view prefix;
    std::vector<const void*> found;
  } state{prefix, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        auto& wanted = *static_cast<search*>(data);
        const std::string_view path = object->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(wanted.prefix))
          wanted.found.push_back(object->dlpi_phdr);
        return 0;
      },
      &state);
  return state.found;
}

}  // namespace

void tap_formatter() {
  const std::array redirects = {
      import_redirect{"abort", reinterpret_cast<void*>(write_and_abort)},
      import_redirect{"vfprintf", reinterpret_cast<void*>(print_piece)},
      import_redirect{"__vfprintf_chk", reinterpret_cast<void*>(print_checked_piece)},
  };
  for (const void* library : libraries_named("libamdhip64")) redirect_imports(library, redirects);
  // A memory fault aborts from the layer below.
  for (const void* library : libraries_named("libhsa-runtime64"))
    redirect_imports(library, std::span(redirects).first(1));

  // The runtime may still print while it shuts down, which it does later.
  [[maybe_unused]] static const int registered = std::atexit([] {
    exiting = true;
    guarded(write_fragments);
  });
}

void write_fragments() {
  turns& order = process_local<turns>();
  // In buffered mode this thread is the formatter, and may have been left in a call that gave up.
  const turns::ticket turn = this_call.turn ? *std::exchange(this_call, {}).turn : order.take();
  tap_of<rocm>().flush();
  order.give_back(turn);
}

}  // namespace devprint::hip
