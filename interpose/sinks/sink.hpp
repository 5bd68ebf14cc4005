// Where lines end up.
#pragma once

#include <span>
#include <string_view>

#include "core/origin.hpp"

namespace devprint {

// Who printed the next `size` bytes of some text.
struct origin_run {
  uint64_t size = 0;
  origin from{};
  bool continues_line = false;  // that was written before it had ended
};

// Valid only during the call that passes it. Its first and last lines may be parts of longer ones.
struct line_list {
  stream which;
  std::string_view text;
  // For a sink that needs them. If any option acts on lines, or the sink has diverted them, there
  // is one for each line. devprint's own messages have none.
  std::span<const origin_run> origins;
};

// One thread calls write() at a time. While it blocks, kernels are slowed down.
class sink {
 public:
  sink() = default;
  sink(const sink&) = delete;
  sink& operator=(const sink&) = delete;
  virtual ~sink() = default;

  virtual void write(const line_list& lines) = 0;
  [[nodiscard]] virtual bool needs_origins() const { return false; }
};

}  // namespace devprint
