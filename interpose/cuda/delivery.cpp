#include "cuda/delivery.hpp"

#include <algorithm>

#include "ending/exit_sequence.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {

std::shared_ptr<const delivery::ring_list> delivery::rings() const {
  const std::lock_guard lock(mutex_);
  return rings_;
}

delivery::ring_pointer delivery::add_ring(CUcontext context) {
  CUdevice device = origin::unknown;
  driver().context_device(&device);
  auto ring = std::make_shared<context_ring>(drain_, context, device);
  ring->attach();
  const std::lock_guard lock(mutex_);
  auto longer = std::make_shared<ring_list>(*rings_);
  longer->push_back(ring);
  rings_ = longer;
  has_rings_ = true;
  ++ring_changes_;
  return ring;
}

delivery::ring_pointer delivery::ring_of(CUcontext context) const {
  const auto all = rings();
  const auto found = std::ranges::find(*all, context, &context_ring::context);
  return found != all->end() ? *found : nullptr;
}

void delivery::remove_ring(CUcontext context) {
  const ring_pointer ring = ring_of(context);
  if (ring == nullptr) return;
  {
    const std::lock_guard lock(mutex_);
    auto shorter = std::make_shared<ring_list>(*rings_);
    std::erase(*shorter, ring);
    rings_ = shorter;
    has_rings_ = !shorter->empty();
  }
  ring->deliver_all(launch_state::finished);
  ring->detach();
  ring->report_dropped();
  process_local<launch_table>().forget_context(context);
}

void delivery::expect_text() {
  output_.wake();
  const options& chosen = current_options();
  const uint64_t changes = ring_changes_;
  if (ready_options_ == &chosen && ready_changes_ == changes) return;
  const auto all = rings();
  for (const ring_pointer& ring : *all) {
    exit_sequence::arm(*ring);
    guarded([&] { ring->set_filters(chosen); });
  }
  ready_options_ = &chosen;
  ready_changes_ = changes;
}

void delivery::close_finished_lines() {
  if (!output_.holds_lines()) return;
  const auto all = rings();
  output_.settle([&](uint16_t source, uint64_t launch) {
    const auto has_finished_it = [&](const ring_pointer& ring) {
      return ring->reader().source() == source &&
             process_local<launch_table>().has_finished(ring->context(), launch);
    };
    return std::ranges::any_of(*all, has_finished_it) ? launch_state::finished
                                                      : launch_state::unfinished;
  });
}

void delivery::deliver_arrived() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) ring->flush();
}

void delivery::deliver_faulted(CUcontext context) {
  if (const ring_pointer ring = ring_of(context)) ring->deliver_after_fault();
  deliver_arrived();
}

void delivery::deliver_after_fault() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) {
    if (ring->has_faulted()) ring->deliver_after_fault();
  }
  deliver_arrived();
}

void delivery::deliver_before_assert() {
  deliver_arrived();
  const auto all = rings();
  for (const ring_pointer& ring : *all)
    output_.settle(ring->reader().source(), launch_state::faulted);
}

}  // namespace devprint::cuda
