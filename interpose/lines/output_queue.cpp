#include "lines/output_queue.hpp"

#include <algorithm>
#include <utility>

#include "support/notice.hpp"
#include "support/shared_work.hpp"

namespace devprint {
namespace {

constexpr size_t most_entries = 16;
constexpr size_t most_memory = 8 << 20;
// Short lines grow a hundredfold as JSON. Beyond this they are encoded as they are written.
constexpr size_t most_encoded = 3 << 20;
constexpr size_t least_encoded = 4 << 10;

bool can_be_encoded(const record_list& records) {
  const std::string_view text = records.all_text();
  const auto has_other_stream = [&](const record_batch& each) {
    return each.from.which != records.batches().front().from.which;
  };
  return !text.empty() && text.size() <= most_encoded / 2 && text.back() == '\n' &&
         std::ranges::none_of(records.batches(), has_other_stream);
}

}  // namespace

void output_queue::entry::prepare() {
  if (rest) std::exchange(rest, {})(records);
  if (is_to_be_encoded && can_be_encoded(records)) encode();
}

void output_queue::entry::encode() {
  line_encoder& lines = encoder ? *encoder : encoder.emplace(*encoding);
  lines.set_time(arrived);
  line_splitter splitter;
  text_buffer text = std::move(encoded);  // so that a failure leaves none
  records.for_each_record(records.batches(), [&](const origin& from, std::string_view record) {
    splitter.feed(record, from, [&](const line& next) {
      if (text.size() <= most_encoded) lines.append_to(text, next);
    });
  });
  if (text.size() <= most_encoded) encoded = std::move(text);
}

void output_queue::push(record_list& records, late_records rest,
                        std::shared_ptr<const options> encoding) {
  lock_type lock(mutex_);
  while (entries_.size() >= most_entries || memory_ >= most_memory) {
    if (!help(lock)) wait_uncancelled(progressed_, lock);
  }
  if (spare_entries_.empty()) spare_entries_.push_back(std::make_unique<entry>());
  entry& added = *entries_.emplace_back(std::move(spare_entries_.back()));
  spare_entries_.pop_back();
  records.move_to(added.records);
  memory_ += added.memory = added.records.memory();
  added.is_to_be_encoded = encoding != nullptr && (rest || added.memory >= least_encoded);
  added.progress =
      rest || added.is_to_be_encoded ? entry::stage::to_prepare : entry::stage::to_write;
  added.rest = std::move(rest);
  ++pushed_;
  if (!added.is_to_be_encoded) return;
  added.arrived = std::chrono::system_clock::now();
  if (added.encoding != encoding) added.encoder.reset();
  added.encoding = std::move(encoding);
}

void output_queue::write_first(lock_type& lock) {
  entry& first = *entries_.front();
  first.progress = entry::stage::writing;
  work_unlocked(lock, [&] { write_(first.records, view(first.encoded)); });
  first.records.clear();
  first.encoded.clear();
  memory_ -= first.memory;
  spare_entries_.push_back(std::move(entries_.front()));
  entries_.pop_front();
  ++written_;
}

bool output_queue::help(lock_type& lock) {
  if (!entries_.empty() && entries_.front()->progress == entry::stage::to_write) {
    write_first(lock);
  } else {
    const auto found = std::ranges::find(entries_, entry::stage::to_prepare, &entry::progress);
    if (found == entries_.end()) return false;
    entry& next = **found;
    next.progress = entry::stage::preparing;
    work_unlocked(lock, [&] { next.prepare(); });
    next.progress = entry::stage::to_write;
  }
  progressed_.notify_all();
  return true;
}

bool output_queue::help() {
  if (empty()) return false;
  lock_type lock(mutex_);
  return help(lock);
}

void output_queue::flush() {
  if (empty()) return;
  lock_type lock(mutex_);
  for (const uint64_t goal = pushed_; written_ < goal;) {
    if (!help(lock)) wait_uncancelled(progressed_, lock);
  }
}

}  // namespace devprint
