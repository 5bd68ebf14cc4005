#include "cuda/delivery.hpp"

#include <algorithm>
#include <utility>

#include "support/notice.hpp"

namespace devprint::cuda {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto longest_silence = 2s;
constexpr auto longest_outwait = 10s;

// Completes when all that is now queued in the current context has.
class context_event {
 public:
  explicit context_event(CUcontext context)
      : status_(driver().create_event(&event_, CU_EVENT_DISABLE_TIMING)) {
    if (status_ != CUDA_SUCCESS) return;
    // On older drivers the legacy stream is the nearest thing; it misses non-blocking streams.
    status_ = driver().record_context_event != nullptr
                  ? driver().record_context_event(context, event_)
                  : driver().record_event(event_, CU_STREAM_LEGACY);
  }
  context_event(const context_event&) = delete;
  context_event& operator=(const context_event&) = delete;
  ~context_event() {
    if (event_ != nullptr) driver().destroy_event(event_);
  }

  [[nodiscard]] CUresult query() const {
    return status_ == CUDA_SUCCESS ? driver().query_event(event_) : status_;
  }

 private:
  CUevent event_ = nullptr;
  CUresult status_;
};

void report_dropped(const ring_reader& ring) {
  if (ring.dropped() != 0) notice_loss("about {} printf calls were dropped", ring.dropped());
}

}  // namespace

std::shared_ptr<const delivery::ring_list> delivery::rings() const {
  const std::lock_guard lock(mutex_);
  return rings_;
}

void delivery::add_ring(ring_pointer ring) {
  drain_.attach(ring->reader());
  if (uploaded_options_ != &current_options()) uploaded_options_ = nullptr;  // the rings differ
  const std::lock_guard lock(mutex_);
  auto longer = std::make_shared<ring_list>(*rings_);
  longer->push_back(std::move(ring));
  rings_ = longer;
  has_rings_ = true;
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
    ledger_.forget_context(context);
  }
  deliver_all(*ring, launch_state::finished);
  drain_.detach(*ring->reader());
  report_dropped(*ring->reader());
}

launch_ledger::ticket delivery::begin_launch(const stream_id& stream,
                                             std::optional<uint32_t> shape) {
  drain_.expect_records();
  return with_ledger([&](launch_ledger& ledger) { return ledger.begin_launch(stream, shape); });
}

void delivery::deliver_finished() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) deliver_finished(*ring);
}

bool delivery::retire_if_silent() {
  return drain_.inspect([&] {
    for (const ring_pointer& ring : *rings_) {
      ring_reader& reader = *ring->reader();
      if (!reader.is_drained() || output_.holds_lines()) return false;
      ledger_.retire(ring->context(), reader.census(), ledger_.now());
    }
    return ledger_.empty();
  });
}

// Launches are retired last, so that another thread's wait for them also waits for their text.
void delivery::deliver_finished(const context_ring& ring) {
  CUcontext context = ring.context();
  ring_reader& reader = *ring.reader();
  // Only what is proved before catching up counts: a launch proved later may have text to come.
  std::unique_lock lock(mutex_);
  const launch_ledger::ticket known = ledger_.now();
  const bool some_finished = ledger_.has_finished(context);
  const bool all_finished = some_finished && !ledger_.has_unfinished(context);
  lock.unlock();
  drain_.catch_up(ring.reader(), all_finished ? writers::finished : writers::running);
  if (!some_finished) return;

  if (output_.holds_lines()) {
    lock.lock();
    const verdict grids =
        drain_.inspect([&] { return ledger_.judge(context, reader.census(), known); });
    lock.unlock();
    output_.settle([&](const block_id& block) {
      return block.source == reader.source() ? grids.state_of(block.launch) : launch_state::running;
    });
  }
  if (!all_finished) return;
  lock.lock();
  drain_.inspect([&] { ledger_.retire(context, reader.census(), known); });
}

void delivery::deliver_arrived() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) drain_.catch_up(ring->reader(), writers::running);
}

void delivery::deliver_all(const context_ring& ring, launch_state state) {
  drain_.catch_up(ring.reader(), writers::dead);
  output_.settle([&](const block_id& block) {
    return block.source == ring.reader()->source() ? state : launch_state::running;
  });
}

void delivery::deliver_faulted(CUcontext context) {
  if (const ring_pointer ring = ring_of(context)) {
    ring->note_fault();
    deliver_all(*ring, launch_state::faulted);
  }
  deliver_arrived();
}

void delivery::deliver_after_fault() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) {
    if (ring->has_faulted()) deliver_all(*ring, launch_state::faulted);
  }
  deliver_arrived();
}

void delivery::deliver_before_assert() {
  deliver_arrived();
  const auto all = rings();
  output_.settle([&](const block_id& block) {
    const auto is_its = [&](const ring_pointer& ring) {
      return ring->reader()->source() == block.source;
    };
    return std::ranges::any_of(*all, is_its) ? launch_state::faulted : launch_state::running;
  });
}

bool delivery::has_undelivered_text() {
  const auto all = rings();
  return std::ranges::any_of(*all,
                             [&](const ring_pointer& ring) {
                               const ring_reader& reader = *ring->reader();
                               return drain_.inspect([&] { return !reader.is_drained(); });
                             }) ||
         output_.holds_lines();
}

bool delivery::outwait(CUcontext context) {
  const ring_pointer ring = ring_of(context);
  if (ring == nullptr ||
      !with_ledger([&](launch_ledger& ledger) { return ledger.has_unfinished(context); }))
    return true;
  const auto before = with_ledger([](launch_ledger& ledger) { return ledger.now(); });
  if (ring->has_faulted()) {
    deliver_faulted(context);
    return true;
  }
  const setup_scope scope(context);
  const context_event done(context);

  const auto began = clock::now();
  auto last_heard = began;
  CUresult status = CUDA_SUCCESS;
  for (wire::u64 progress = 0; (status = done.query()) == CUDA_ERROR_NOT_READY;) {
    const wire::u64 reached = drain_.catch_up(ring->reader(), writers::running);
    if (std::exchange(progress, reached) != reached) last_heard = clock::now();
    if (clock::now() - last_heard > longest_silence || clock::now() - began > longest_outwait)
      return false;
    std::this_thread::sleep_for(200us);
  }
  if (is_fault(status)) {
    deliver_faulted(context);
  } else if (status == CUDA_SUCCESS) {
    with_ledger([&](launch_ledger& ledger) { ledger.context_finished(context, before); });
    deliver_finished(*ring);
  }
  return true;
}

void delivery::outwait_all() {
  const auto all = rings();
  for (const ring_pointer& ring : *all) outwait(ring->context());
}

void delivery::follow_options() {
  const options& chosen = current_options();
  if (uploaded_options_ == &chosen) return;
  const auto all = rings();
  for (const ring_pointer& ring : *all) guarded([&] { ring->set_filters(chosen); });
  uploaded_options_ = &chosen;
}

std::vector<CUcontext> delivery::finish_for_exit() {
  std::vector<CUcontext> idle;
  const auto all = rings();
  for (const ring_pointer& ring : *all) {
    ring_reader& reader = *ring->reader();
    bool finished = true;
    guarded([&] { finished = outwait(ring->context()); });
    // The driver may yet wait for that kernel, which must not be left waiting for us.
    if (!finished) drain_.inspect([&] { reader.close(); });
    deliver_all(*ring, finished ? launch_state::finished : launch_state::faulted);
    if (!finished)
      notice_loss_text("a kernel was still running at exit; what it prints from now on is lost");
    report_dropped(reader);
    if (finished) idle.push_back(ring->context());
  }
  return idle;
}

}  // namespace devprint::cuda
