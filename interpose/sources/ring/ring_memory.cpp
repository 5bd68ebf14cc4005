#include "sources/ring/ring_memory.hpp"

#include <sys/mman.h>

#include <memory>
#include <system_error>

#include "support/process_local.hpp"

namespace devprint {

ring_memory::mapping& ring_memory::take_mapping() {
  std::atomic<mapping*>& first = process_local<mapping_list>().first;
  for (mapping* each = first; each != nullptr; each = each->next) {
    if (!each->is_taken.exchange(true)) return *each;
  }
  auto added = std::make_unique<mapping>();
  void* const memory =
      mmap(nullptr, sizeof(wire::ring), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot allocate a ring");
  // Copy-on-write after a fork would part our pages from the ones that the device writes to.
  madvise(memory, sizeof(wire::ring), MADV_DONTFORK);
  madvise(memory, sizeof(wire::ring), MADV_HUGEPAGE);
  added->ring = static_cast<wire::ring*>(memory);
  while (!first.compare_exchange_weak(added->next, added.get())) {
  }
  return *added.release();
}

ring_memory::ring_memory() : own_(take_mapping()) {}

ring_memory::~ring_memory() {
  std::atomic_ref(own_.ring->news).store(0);
  own_.is_stirred = false;
  // Memory that the program has locked cannot be emptied, and is not used again.
  if (madvise(own_.ring, sizeof(wire::ring), MADV_DONTNEED) == 0) own_.is_taken = false;
}

bool ring_memory::take_news() {
  const std::atomic_ref news(own_.ring->news);
  if (news.load() == 0) return false;
  own_.is_stirred = true;
  news.store(0);
  return true;
}

bool ring_memory::are_all_quiet() {
  for (const mapping* each = process_local<mapping_list>().first; each != nullptr;
       each = each->next) {
    if (each->is_taken && (std::atomic_ref(each->ring->news).load() != 0 || each->is_stirred))
      return false;
  }
  return true;
}

}  // namespace devprint
