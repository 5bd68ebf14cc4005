#include "assemble/text_store.hpp"

namespace devprint {
namespace {

// A flood frees large pages as fast as it needs them, and new memory is slow to touch.
constexpr size_t most_spare_pages = 32;
constexpr size_t large_page = 16 << 10;

}  // namespace

text_store::page_pointer text_store::keep(record_list& records, uint64_t first_position) {
  const bool is_large = records.memory() >= large_page;
  std::unique_ptr<text_page> page;
  if (is_large) {
    const std::lock_guard lock(mutex_);
    spare_pages_.reserve(most_spare_pages);
    if (!spare_pages_.empty()) {
      page = std::move(spare_pages_.back());
      spare_pages_.pop_back();
    }
  }
  if (page == nullptr) page = std::make_unique<text_page>();
  is_large ? records.move_to(page->records) : records.copy_to(page->records);
  records.clear();
  page->first_position = first_position;
  page->memory = 0;
  charge(*page, sizeof *page + page->records.reserved_memory());
  return {page.release(), [this](text_page* unused) { take_back(unused); }};
}

void text_store::take_back(text_page* page) {
  std::unique_ptr<text_page> owner(page);
  freed_ += page->memory;
  if (page->records.memory() < large_page) return;
  page->records.clear();
  const std::lock_guard lock(mutex_);
  if (spare_pages_.size() < most_spare_pages) spare_pages_.push_back(std::move(owner));
}

}  // namespace devprint
