// Takes assembled records to the presenter in order, so that assembling need not wait for a write.
// On the way, any number of threads can join and encode them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "lines/line_encoder.hpp"

namespace devprint {

// Thread-safe. It has no thread of its own: whoever adds to it must see that help() or flush() is
// called.
class output_queue {
 public:
  // As presenter::write. One thread calls it at a time.
  using writer = std::function<void(const record_list&, std::string_view encoded)>;

  explicit output_queue(writer write) : write_(std::move(write)) {}

  // Leaves `records` empty. While the queue is full, it helps or waits. With `encoding`, the
  // records are encoded under those options before their turn.
  void push(record_list& records, late_records rest, std::shared_ptr<const options> encoding);

  // Does one piece of work. Returns false if there is none to begin.
  bool help();

  // Returns once all that was pushed before the call has been written.
  void flush();

  [[nodiscard]] bool empty() const { return written_ == pushed_; }

 private:
  using lock_type = std::unique_lock<std::mutex>;

  struct entry {
    enum class stage : uint8_t { to_prepare, preparing, to_write, writing };

    record_list records;
    late_records rest;
    size_t memory = 0;
    bool is_to_be_encoded = false;
    stage progress = stage::to_write;
    pattern_filler::time_point arrived;
    std::shared_ptr<const options> encoding;
    std::optional<line_encoder> encoder;  // for `encoding`; it stays when the entry is used again
    text_buffer encoded;

    void prepare();
    void encode();
  };

  bool help(lock_type& lock);
  void write_first(lock_type& lock);

  writer write_;
  std::mutex mutex_;
  std::condition_variable progressed_;
  std::deque<std::unique_ptr<entry>> entries_;
  std::vector<std::unique_ptr<entry>> spare_entries_;
  size_t memory_ = 0;
  std::atomic<uint64_t> pushed_ = 0;
  std::atomic<uint64_t> written_ = 0;
};

}  // namespace devprint
