#include "lines/line_writer.hpp"

#include "lines/json.hpp"
#include "support/put.hpp"

namespace devprint {
namespace {

// Small enough to stay in a core's cache until it is written.
constexpr size_t batch_size = 128 << 10;

}  // namespace

line_writer::line_writer(const options& chosen, const sink& write)
    : write_(write),
      format_(chosen.format),
      output_(chosen.output),
      head_(format_ == line_format::jsonl ? stamp(pattern(json_head), stamp::style::json)
                                          : stamp(chosen.prefix, stamp::style::prefix)),
      path_pattern_(chosen.path, stamp::style::path),
      files_(write),
      path_varies_(chosen.path.names_threads() || chosen.path.has(pattern::field::device)) {}

void line_writer::add(const line& next) {
  if (output_ == destination::own_stream || (captured_ && next.which == stream::out))
    return add_to_own_stream(next);
  aim_at(output_ == destination::file ? std::nullopt : std::optional(stream::err));
  // The rest of a line goes where it began.
  if (!target_ && (path_.empty() || (path_varies_ && !next.continued))) {
    next_path_.clear();
    path_pattern_.append_to(next_path_, next.from);
    if (view(next_path_) != path_) {
      flush();
      path_ = view(next_path_);
    }
  }
  spell(next);
}

void line_writer::add_to_own_stream(const line& next) {
  aim_at(next.which);
  spell(next);
}

void line_writer::aim_at(std::optional<stream> target) {
  if (target == target_) return;
  flush();
  target_ = target;
}

void line_writer::spell(const line& next) {
  const size_t start = text_.size();
  if (start == 0) head_.read_clock();
  if (format_ == line_format::jsonl) {
    head_.append_to(text_, next.from);
    append_json_tail(text_, next);
  } else {
    if (!next.continued) head_.append_to(text_, next.from);
    put(extend(text_, next.text.size()), next.text);
    if (next.count != 1) fmt::format_to(fmt::appender(text_), " [x{}]", next.count);
    if (next.ended) text_.push_back('\n');
  }
  if (captured_) origins_.push_back({text_.size() - start, next.from});
  if (text_.size() >= batch_size) flush();
}

void line_writer::flush() {
  if (text_.size() == 0) return;
  target_ ? write_(*target_, view(text_), origins_) : files_.write(path_, view(text_));
  // One enormous line must not set the size of this buffer for good.
  if (text_.capacity() > 8 * batch_size) text_ = text_buffer();
  text_.clear();
  origins_.clear();
}

}  // namespace devprint
