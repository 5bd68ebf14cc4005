// The formatter turns one printf call into a run of vfprintf calls on one thread:
//
//   ("%.*s" for the literal before a '%', then that conversion)*, then "%s" for the last literal
//
// It gives up after a literal if the conversion is malformed or has no argument.
#include "hip/formatter_tap.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <devprint/detail/printf_grammar.hpp>
#include <optional>
#include <utility>

#include "core/host_order.hpp"
#include "core/launch_table.hpp"
#include "core/pipeline.hpp"
#include "ending/exit_guard.hpp"
#include "ending/exit_sequence.hpp"
#include "ending/fatal_signals.hpp"
#include "hip/call_buffers.hpp"
#include "hip/tagged_messages.hpp"
#include "sources/messages/earlier_headers.hpp"
#include "sources/tap/tap.hpp"
#include "support/notice.hpp"

namespace devprint::hip {
namespace {

using detail::conversion;

struct rocm {
  static constexpr tap_rules rules = {};
};

// One thread's place in the run.
struct call_state {
  call_buffers* buffers = nullptr;
  call_buffers::buffer* buffer = nullptr;
  bool conversion_is_next = false;
  int owed = 0;  // characters by which the last result was short
};
thread_local call_state this_call;

struct rocm_buffers : call_buffers {
  rocm_buffers()
      : call_buffers(tap_of<rocm>(), process_local<pipeline>(), process_local<router>()) {}
};

std::atomic<bool> exiting = false;

// The runtime delivers a kernel's text before it reports the kernel finished, and may still print
// while it shuts down. So there is no waiting for kernels here.
struct rocm_source final : source {
  activity poll() override {
    process_local<rocm_buffers>().pass_complete();
    return activity::asleep;
  }
  void flush() override { deliver(); }
  void finish(bool /*have_kernels_finished*/) override {
    exiting = true;
    write_fragments(launch_state::finished);
  }
};

void add_source() {
  process_local<pipeline>().add_source(process_local<rocm_source>());
  exit_sequence::arm(process_local<rocm_source>());
}

call_buffers::buffer& buffer_of(call_state& call) {
  if (call.buffer == nullptr) {
    watch_fatal_signals();
    add_source();
    call.buffers = &process_local<rocm_buffers>();
    call.buffer = &call.buffers->take();
    // Apart from the call's state, which has to outlast the destructors of the main thread.
    static thread_local const struct at_thread_exit {
      ~at_thread_exit() {
        if (auto* own = std::exchange(this_call.buffer, nullptr))
          guarded_at_exit([&] { process_local<rocm_buffers>().give_back(*own); });
      }
    } returns_it;
  }
  return *call.buffer;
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

void take_tag(va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  const char* const text = va_arg(copy, const char*);
  va_end(copy);
  if (text == nullptr) return;
  if (const auto tag = read_tag(text)) return process_local<tagged_messages>().add(*tag);
  if (is_earlier_tag(text)) report_earlier_headers();
}

// Not inlined, or the compiler would look up the thread's state again at each use.
[[gnu::noinline]] int add_piece(call_state& call, FILE* file, const char* format,
                                va_list arguments) {
  auto plain = plain_text(format, arguments);
  if (plain == DEVPRINT_MISSING_LIBRARY) plain = "";
  const bool leading_literal = plain && *plain->end() == '%';
  const bool is_conversion =
      std::exchange(call.conversion_is_next, leading_literal) && !leading_literal;
  const bool ends_call = !leading_literal && !is_conversion;
  if (is_conversion && is_format(format, DEVPRINT_TAG_FORMAT)) take_tag(arguments);
  call_buffers::buffer& own = buffer_of(call);
  int length = 0;
  if (plain) {
    length = static_cast<int>(plain->size());
    call.buffers->add(own, file, *plain, ends_call);
  } else {
    text_buffer text;
    va_list copy;
    va_copy(copy, arguments);
    length = append_piece(text, format, copy);
    va_end(copy);
    call.buffers->add(own, file, view(text), ends_call);
  }
  if (exiting) write_fragments(launch_state::finished);

  const int owed = std::exchange(call.owed, 0);
  if (length < 0) return length;
  if (!is_conversion) return std::max(length + owed, 0);
  const char* const text = plain ? plain->begin() : string_argument(format, arguments);
  call.owed = text != nullptr ? length - length_for_stepping(text, length) : 0;
  return length - call.owed;
}

int print_piece(FILE* file, const char* format, va_list arguments) {
  if (file != stdout && file != stderr) return std::vfprintf(file, format, arguments);
  int result = -1;
  guarded([&] { result = add_piece(this_call, file, format, arguments); });
  return result;
}

int print_checked_piece(FILE* file, int /*flag*/, const char* format, va_list arguments) {
  return print_piece(file, format, arguments);
}

[[noreturn]] void write_and_abort() {
  guarded([] { write_fragments(launch_state::faulted); });
  std::abort();
}

}  // namespace

void tap_formatter() {
  const std::array redirects = {
      redirect("abort", write_and_abort),
      redirect("vfprintf", print_piece),
      redirect("__vfprintf_chk", print_checked_piece),
  };
  // By name, as the function that we wrap may be a profiler's, or chipStar's, which has no
  // formatter.
  for (const auto& library : libraries_named("libamdhip64")) redirect_imports(library, redirects);
  // A memory fault aborts from the layer below.
  for (const auto& library : libraries_named("libhsa-runtime64"))
    redirect_imports(library, std::span(redirects).first(1));

  // A forked child has new buffers.
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { this_call = {}; });
  add_source();
}

void deliver() {
  if (process_local_if_made<rocm_buffers>() == nullptr) return;  // nothing has printed
  const bool has_finished = process_local<pipeline>().holds_lines() &&
                            process_local<launch_table>().is_idle(&all_devices);
  write_fragments(has_finished ? launch_state::finished : launch_state::unfinished);
}

void write_fragments(launch_state tagged) {
  process_local<tagged_messages>().settle(tagged);
  process_local<rocm_buffers>().pass_abandoned(this_call.buffer);
  tap_of<rocm>().flush();
  process_local<pipeline>().release();
}

}  // namespace devprint::hip
