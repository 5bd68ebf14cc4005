// --prefix, --format and --output: spells out lines, and sends them on in batches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lines/line_splitter.hpp"
#include "lines/stamp.hpp"
#include "options/options.hpp"
#include "sinks/file_sink.hpp"

namespace devprint {

// Not thread-safe.
class line_writer {
 public:
  line_writer(const options& chosen, const sink& write);

  // While Python captures it, stdout's text goes to the sink with its origins, whatever --output.
  void set_captured(bool captured) { captured_ = captured; }

  void add(const line& next);
  // Likewise, but to the sink whatever --output.
  void add_to_own_stream(const line& next);

  // Writes what has been added.
  void flush();

 private:
  void spell(const line& next);
  void aim_at(std::optional<stream> target);

  sink write_;
  line_format format_;
  destination output_;
  stamp head_;
  stamp path_pattern_;
  file_sink files_;
  bool captured_ = false;

  text_buffer text_;
  std::vector<origin_run> origins_;
  std::optional<stream> target_;  // of `text_`; none for the file at `path_`
  std::string path_;
  bool path_varies_;
  text_buffer next_path_;
};

}  // namespace devprint
