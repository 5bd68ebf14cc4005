#include "output/pipeline.hpp"

#include "output/stdio_sink.hpp"

namespace devprint {

pipeline::pipeline() : pipeline(write_to_stdio, current_options().grouping) {}

pipeline::pipeline(sink write, grouping_mode grouping)
    : write_(std::move(write)),
      grouping_(grouping),
      assembler_([this](std::string_view text) { write_(stream::out, text); }) {}

template <class Work>
void pipeline::with_assembler(Work work) {
  const std::lock_guard lock(mutex_);
  work();
  holds_lines_ = assembler_.holds_lines();
}

void pipeline::add(const record_list& records) {
  if (grouping_ == grouping_mode::arrival) return add_text(stream::out, records.all_text());
  with_assembler([&] { assembler_.add(records); });
}

void pipeline::add_text(stream which, std::string_view text) {
  if (text.empty()) return;
  const std::lock_guard lock(mutex_);
  write_(which, text);
}

void pipeline::tick(assembler::duration elapsed) {
  if (holds_lines_) with_assembler([&] { assembler_.tick(elapsed); });
}

void pipeline::settle(const assembler::judge& state_of) {
  if (holds_lines_) with_assembler([&] { assembler_.settle(state_of); });
}

}  // namespace devprint
