// Keeps the records of lines that are not yet written. A list of records stays as it arrived, and
// lines point into it, so the one thread that assembles need not touch their text.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/record.hpp"
#include "support/private_file.hpp"

namespace devprint {

struct text_page {
  record_list records;
  uint64_t first_position = 0;  // positions count the batches that have arrived
  size_t memory = 0;
};

// It must outlive its pages, which may be let go on any thread. The rest is not thread-safe.
class text_store {
 public:
  using page_pointer = std::shared_ptr<text_page>;

  // Leaves `records` empty.
  page_pointer keep(record_list& records, uint64_t first_position);
  // Counts what points into a page as part of it.
  void charge(text_page& page, size_t bytes) {
    page.memory += bytes;
    taken_ += bytes;
  }

  [[nodiscard]] size_t memory() const { return taken_ - freed_; }
  // Since the start, whether freed or not.
  [[nodiscard]] size_t memory_taken() const { return taken_; }

 private:
  friend class held_text;

  void take_back(text_page* page);

  size_t taken_ = 0;
  private_file file_;
  size_t spilled_texts_ = 0;

  alignas(64) std::atomic<size_t> freed_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<text_page>> spare_pages_;
};

}  // namespace devprint
