// --prefix and --format: spells out lines.
#pragma once

#include "lines/json.hpp"
#include "lines/pattern_filler.hpp"
#include "options/options.hpp"
#include "support/put.hpp"

namespace devprint {

// Not thread-safe.
class line_encoder {
 public:
  explicit line_encoder(const options& chosen)
      : is_json_(chosen.format == line_format::jsonl),
        head_(is_json_ ? json_head() : chosen.prefix,
              is_json_ ? pattern_filler::style::json : pattern_filler::style::prefix) {}

  void set_time(pattern_filler::time_point time) { head_.set_time(time); }

  void append_to(text_buffer& to, const line& next) {
    if (is_json_ || !next.continued) head_.append_to(to, next.from);
    if (is_json_) return append_json_tail(to, next);
    put(extend(to, next.text.size()), next.text);
    if (next.count != 1) fmt::format_to(fmt::appender(to), " [x{}]", next.count);
    if (next.ended) to.push_back('\n');
  }

 private:
  bool is_json_;
  pattern_filler head_;
};

}  // namespace devprint
