#include "lines/presenter.hpp"

#include "core/statistics.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

// How long an open line waits for its end. Text can be continued in place, so it barely waits.
constexpr int open_text_beats = 2;
constexpr int open_record_beats = 100;

// Small enough to stay in a core's cache until it is written.
constexpr size_t write_size = 128 << 10;

}  // namespace

bool acts_on_lines(const options& chosen) {
  return !chosen.prefix.empty() || chosen.dedupe || chosen.max_lines ||
         chosen.output != destination::own_stream || chosen.format != line_format::text;
}

void presenter::configure(const options& chosen) {
  finish();
  options_ = chosen;
  shown_ = 0;
  states_ = decltype(states_)();
  encoder_.reset();
  files_.reset();
  if (acts_on_lines(chosen)) encoder_.emplace(chosen);
  if (chosen.output == destination::file) files_.emplace(chosen.path, streams_);
}

void presenter::divert_lines(sink* other) {
  release();
  states_ = decltype(states_)();
  diverted_ = other;
}

bool presenter::takes_encoded_lines() const {
  return encoder_ && diverted_ == nullptr && !options_.dedupe && !options_.max_lines &&
         !streams_.needs_origins() && !(files_ && files_->needs_origins());
}

// While Python captures it, stdout's text goes there whatever --output.
presenter::target presenter::target_of(stream which) {
  if (options_.output == destination::own_stream ||
      (which == stream::out && streams_.needs_origins()))
    return {&streams_, which};
  return files_ ? target{&*files_, stream::out} : target{&streams_, stream::err};
}

void presenter::write(const record_list& records, std::string_view encoded) {
  if (options_.stats) process_local<statistics>().count_text(records.all_text());
  records.for_each_stream([&](std::span<const record_batch> batches, std::string_view text) {
    const stream which = batches.front().from.which;
    line_splitter& splitter = state_of(which).splitter;
    if (text.empty()) return;
    if (!splits()) {
      if (streams_.needs_origins()) {
        records.for_each_record(batches, [&](const origin& from, std::string_view record) {
          origins_.push_back({record.size(), from});
        });
      }
      streams_.write({which, text, origins_});
      origins_.clear();
    } else if (!encoded.empty() && takes_encoded_lines() && !splitter.holds_text() &&
               !splitter.has_passed_open_line()) {
      const target to = target_of(which);
      to.receiver->write({to.which, encoded, {}});
    } else {
      records.for_each_record(batches, [&](const origin& from, std::string_view record) {
        splitter.feed(record, from, [&](const line& next) { take(next); });
      });
    }
  });
  flush();
}

void presenter::write(std::string_view text, const origin& from) {
  if (options_.stats) process_local<statistics>().count_text(text);
  if (!splits()) {
    const origin_run run{text.size(), from};
    return streams_.write({from.which, text, {&run, streams_.needs_origins() ? 1U : 0U}});
  }
  if (from == origin{.which = stream::err}) return write_runtime_message(text, from);
  state_of(from.which).splitter.feed(text, from, [&](const line& next) { take(next); });
  flush();
}

// A failed assert, or a runtime's complaint: an abort may follow, and nobody must miss it.
void presenter::write_runtime_message(std::string_view text, const origin& from) {
  release();
  const auto pass = [&](const line& next) {
    encode(next, {diverted_ != nullptr ? diverted_ : &streams_, stream::err});
  };
  line_splitter& splitter = state_of(stream::err).splitter;
  splitter.feed(text, from, pass);
  splitter.flush(pass);
  flush();
}

void presenter::take(const line& next) {
  state_of(next.from.which).open_beats = 0;
  if (diverted_ != nullptr) return encode(next, {diverted_, next.from.which});
  options_.dedupe ? folder_.add(next) : limit(next);
}

void presenter::limit(const line& next) {
  bool& is_held_back = state_of(next.from.which).is_held_back;
  if (options_.max_lines && !next.continued) {
    is_held_back = shown_ == *options_.max_lines;
    if (is_held_back && held_back_ == 0) {
      flush();
      streams_.write({stream::err,
                      message("--max-lines is {}, so the lines that follow are held back", shown_),
                      {}});
    }
    is_held_back ? held_back_ += next.count : ++shown_;
  }
  if (!is_held_back) encode(next, target_of(next.from.which));
}

void presenter::encode(const line& next, target to) {
  if (to != target_) flush();
  const size_t start = text_.size();
  if (start == 0) {
    target_ = to;
    keeps_origins_ = to.receiver->needs_origins();
    if (encoder_) encoder_->set_time(std::chrono::system_clock::now());
  }
  if (encoder_ && diverted_ == nullptr) {
    encoder_->append_to(text_, next);
  } else {
    append(text_, next.text);
    if (next.ended) text_.push_back('\n');
  }
  if (keeps_origins_) origins_.push_back({text_.size() - start, next.from, next.continued});
  if (text_.size() >= write_size) flush();
}

void presenter::flush() {
  if (text_.size() == 0) return;
  guarded([&] { target_.receiver->write({target_.which, view(text_), origins_}); });
  // One enormous line must not set the size of this buffer for good.
  if (text_.capacity() > 8 * write_size) text_ = text_buffer();
  text_.clear();
  origins_.clear();
}

void presenter::beat() {
  const bool is_text = diverted_ == nullptr && options_.format == line_format::text;
  for (stream_state& each : states_) {
    if (each.splitter.holds_text() &&
        ++each.open_beats >= (is_text ? open_text_beats : open_record_beats))
      each.splitter.flush([&](const line& next) { take(next); });
  }
  folder_.beat();
  flush();
}

void presenter::release() {
  folder_.release();
  for (stream_state& each : states_) each.splitter.flush([&](const line& next) { take(next); });
  flush();
}

bool presenter::can_restart_lines() const {
  return (states_[0].splitter.has_passed_open_line() ||
          states_[1].splitter.has_passed_open_line()) &&
         diverted_ == nullptr && !streams_.needs_origins() &&
         options_.output == destination::own_stream;
}

void presenter::restart_lines() {
  if (!can_restart_lines()) return;
  for (stream_state& each : states_) {
    if (!each.splitter.holds_text()) each.splitter.restart();
  }
}

void presenter::finish() {
  release();
  if (const uint64_t count = std::exchange(held_back_, 0))
    streams_.write({stream::err, message("--max-lines held back {}", counted(count, "line")), {}});
}

}  // namespace devprint
