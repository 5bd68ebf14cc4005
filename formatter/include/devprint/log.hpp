// Logging to stderr with levels, for device and host code. docs/device-library.md is the manual.
#pragma once

#include <devprint/print.hpp>

// Calls below this level compile to nothing: trace, debug, info, warn, error or none.
#ifndef DEVPRINT_MIN_LEVEL
#define DEVPRINT_MIN_LEVEL trace
#endif
#define DEVPRINT_IS_LOGGED(name) \
  (::devprint::wire::level::name >= ::devprint::wire::level::DEVPRINT_MIN_LEVEL)

namespace devprint {
namespace detail {

template <int Unused = 0, class Format, class... Args>
DEVPRINT_INLINE void log_at(wire::level level, const Format& pattern, const Args&... arguments) {
  const wire::u32 bits = wire::label::is_log | wire::label::to_stderr | wire::label::adds_newline |
                         static_cast<wire::u32>(level) << wire::label::level_shift;
  if (!transport<Unused>::wants({bits, 0})) return;
  message out(bits, pattern.text);
  detail::encode(out, pattern.line);
  detail::encode_format(out, pattern.text, arguments...);
  out.put_string(pattern.file);
  out.send();
}

}  // namespace detail

// The namespace keeps apart the copies of units with different minimum levels.
#define DEVPRINT_JOIN(first, second) first##second
#define DEVPRINT_LOG_NAMESPACE(level) DEVPRINT_JOIN(logs_from_, level)
#define DEVPRINT_LOGS DEVPRINT_LOG_NAMESPACE(DEVPRINT_MIN_LEVEL)
inline namespace DEVPRINT_LOGS {

#define DEVPRINT_LOG_FUNCTION(name)                             \
  DEVPRINT_FORMAT_FUNCTION(void, log_##name, {                  \
    if constexpr (DEVPRINT_IS_LOGGED(name))                     \
      detail::log_at(wire::level::name, pattern, arguments...); \
  })
DEVPRINT_LOG_FUNCTION(trace)
DEVPRINT_LOG_FUNCTION(debug)
DEVPRINT_LOG_FUNCTION(info)
DEVPRINT_LOG_FUNCTION(warn)
DEVPRINT_LOG_FUNCTION(error)
#undef DEVPRINT_LOG_FUNCTION

}  // namespace DEVPRINT_LOGS

}  // namespace devprint

// The same, with the format checked at compile time in C++17 and NVRTC too. Below the minimum
// level they do not evaluate their arguments.
#define DEVPRINT_LOG_AT(name, ...)                                                       \
  DEVPRINT_CHECK_AND_CALL(if constexpr (DEVPRINT_IS_LOGGED(name))::devprint::log_##name, \
                          __VA_ARGS__)
#define DEVPRINT_LOG_TRACE(...) DEVPRINT_LOG_AT(trace, __VA_ARGS__)
#define DEVPRINT_LOG_DEBUG(...) DEVPRINT_LOG_AT(debug, __VA_ARGS__)
#define DEVPRINT_LOG_INFO(...) DEVPRINT_LOG_AT(info, __VA_ARGS__)
#define DEVPRINT_LOG_WARN(...) DEVPRINT_LOG_AT(warn, __VA_ARGS__)
#define DEVPRINT_LOG_ERROR(...) DEVPRINT_LOG_AT(error, __VA_ARGS__)
