// A buffer of PoCL 3's, as a tagged kernel leaves it.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "opencl/call_log.hpp"

namespace devprint::test {

using opencl::call_log;

struct printf_call {
  uint16_t item = 0;
  std::string text;
  uint32_t group = 0;

  bool operator==(const printf_call&) const = default;
};
using call_list = std::vector<printf_call>;

// The text is written last, and so overwrites the log where they meet.
inline std::vector<char> logged_buffer(size_t capacity, std::string_view text,
                                       std::span<const call_log::entry> entries) {
  std::vector<char> buffer(capacity);
  const size_t top = capacity - sizeof(call_log::header);
  auto lowest = static_cast<uint32_t>(top);
  for (const call_log::entry& each : entries)
    std::memcpy(&buffer[lowest -= uint32_t{sizeof each}], &each, sizeof each);
  const call_log::header head{call_log::header::in_use, 0, lowest, 0,
                              entries.empty() ? 0 : entries.back().end};
  std::memcpy(&buffer[top], &head, sizeof head);
  std::ranges::copy(text, buffer.begin());
  return buffer;
}

// Text that the log does not cover comes last, from this group.
constexpr uint32_t unlogged = 1000;

inline call_list replayed(const call_log& log) {
  call_list calls;
  uint32_t group = 0;
  const std::string_view rest = log.replay([&](uint32_t number) { group = number; },
                                           [&](uint16_t item, std::string_view text) {
                                             calls.push_back({item, std::string(text), group});
                                           });
  if (!rest.empty()) calls.push_back({0, std::string(rest), unlogged});
  return calls;
}

inline std::string text_of(const call_list& calls) {
  std::string text;
  for (const printf_call& each : calls) text += each.text;
  return text;
}

}  // namespace devprint::test
