// What the assembler makes of a list of calls.
#pragma once

#include <string>
#include <vector>

#include "core/pipeline.hpp"

namespace devprint::test {

struct printf_call {
  uint16_t item = 0;
  std::string text;
  uint32_t group = 0;

  bool operator==(const printf_call&) const = default;
};
using call_list = std::vector<printf_call>;

inline std::string assembled(const call_list& calls) {
  record_list records;
  for (const auto& [item, text, group] : calls) {
    records.set_block({1, 1, group});
    append(records.text(), text);
    records.end_record(item);
  }
  std::string written;
  pipeline output([&](stream, std::string_view text, origin_runs) { written += text; },
                  grouping_mode::thread);
  output.add(records);
  output.settle([](const block_id&) { return launch_state::finished; });
  return written;
}

}  // namespace devprint::test
