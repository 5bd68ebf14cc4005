#include "lines/presenter.hpp"

#include "core/statistics.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

// How long an open line waits for its end. Text can be continued in place, so it barely waits.
constexpr int open_text_beats = 2;
constexpr int open_record_beats = 100;

}  // namespace

bool acts_on_lines(const options& chosen) {
  return !chosen.prefix.empty() || chosen.dedupe || chosen.max_lines ||
         chosen.output != destination::own_stream || chosen.format != line_format::text;
}

void presenter::configure(const options& chosen) {
  finish();
  options_ = chosen;
  shown_ = 0;
  streams_ = new_streams();
  writer_.reset();
  if (acts_on_lines(chosen)) writer_.emplace(chosen, write_).set_captured(captured_);
}

void presenter::divert_lines(line_function receive) {
  release();
  streams_ = new_streams();
  receive_ = std::move(receive);
}

void presenter::set_captured(bool captured) {
  if (std::exchange(captured_, captured) != captured && writer_) writer_->set_captured(captured);
}

void presenter::write(stream which, std::string_view text, origin_runs origins) {
  if (options_.stats) process_local<statistics>().count_text(text);
  if (!splits()) return write_(which, text, origins);
  if (which == stream::err && (origins.empty() || origins.front().from == origin()))
    return write_runtime_message(text);
  streams_[static_cast<size_t>(which)].splitter.feed(text, origins,
                                                     [&](const line& next) { take(next); });
  if (writer_) writer_->flush();
}

// A failed assert, or a runtime's complaint: an abort may follow, and nobody must miss it.
void presenter::write_runtime_message(std::string_view text) {
  release();
  const auto pass = [&](const line& next) {
    if (receive_) return receive_(next);
    if (writer_) writer_->add_to_own_stream(next);
  };
  line_splitter& splitter = streams_[static_cast<size_t>(stream::err)].splitter;
  splitter.feed(text, {}, pass);
  splitter.flush(pass);
  if (writer_) writer_->flush();
}

void presenter::take(const line& next) {
  streams_[static_cast<size_t>(next.which)].open_beats = 0;
  if (receive_) return receive_(next);
  options_.dedupe ? folder_.add(next) : limit(next);
}

void presenter::limit(const line& next) {
  if (!writer_) return;
  bool& is_held_back = streams_[static_cast<size_t>(next.which)].is_held_back;
  if (options_.max_lines && !next.continued) {
    is_held_back = shown_ == *options_.max_lines;
    if (is_held_back && held_back_ == 0) {
      writer_->flush();
      write_(stream::err,
             message("--max-lines is {}, so the lines that follow are held back", shown_), {});
    }
    is_held_back ? held_back_ += next.count : ++shown_;
  }
  if (!is_held_back) writer_->add(next);
}

void presenter::beat() {
  const bool is_text = !receive_ && options_.format == line_format::text;
  for (stream_state& each : streams_) {
    if (each.splitter.holds_text() &&
        ++each.open_beats >= (is_text ? open_text_beats : open_record_beats))
      each.splitter.flush([&](const line& next) { take(next); });
  }
  folder_.beat();
  if (writer_) writer_->flush();
}

void presenter::release() {
  folder_.release();
  for (stream_state& each : streams_) each.splitter.flush([&](const line& next) { take(next); });
  if (writer_) writer_->flush();
}

bool presenter::can_restart_lines() const {
  return !receive_ && !captured_ && options_.output == destination::own_stream &&
         (streams_[0].splitter.has_passed_open_line() ||
          streams_[1].splitter.has_passed_open_line());
}

void presenter::restart_lines() {
  if (!can_restart_lines()) return;
  for (stream_state& each : streams_) {
    if (!each.splitter.holds_text()) each.splitter.restart();
  }
}

void presenter::finish() {
  release();
  if (const uint64_t count = std::exchange(held_back_, 0))
    write_(stream::err, message("--max-lines held back {}", counted(count, "line")), {});
}

}  // namespace devprint
