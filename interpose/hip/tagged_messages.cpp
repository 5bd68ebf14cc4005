#include "hip/tagged_messages.hpp"

#include <thread>
#include <utility>

#include "messages/channels.hpp"
#include "output/notice.hpp"
#include "output/signal_mask.hpp"

namespace devprint::hip {
namespace {

bool is_wanted(const block_id& block, uint64_t linear_block, uint32_t thread, wire::label label) {
  const options& chosen = current_options();
  const auto [block_x, block_y, block_z] = block.coordinates();
  const auto [x, y, z] = block.coordinates_of(thread);
  return label.has(wire::label::is_value) ||
         (label.log_level() >= chosen.level &&
          chosen.blocks.accepts(block_x, block_y, block_z, linear_block) &&
          chosen.threads.accepts(x, y, z, thread));
}

}  // namespace

void tagged_messages::add(const tagged_chunk& tag) {
  const wire::place from = tag.place();
  const block_id block{source_, from.launch, from.block,
                       static_cast<uint32_t>(from.extent_and_thread)};
  const auto thread = static_cast<uint16_t>(from.extent_and_thread >> 32);
  if (!is_wanted(block, from.linear_block, thread, wire::label::from(tag.chunk().front()))) return;

  const std::lock_guard lock(mutex_);
  const auto message = memory_.accept(block, thread, tag.chunk());
  if (!message) return;
  result_.clear();
  decoder_.decode(block, thread, *message, result_);
  if (!result_.values.empty()) return process_local<channels>().add(result_.values);
  output_.add(result_.records);
  if (!output_.holds_lines()) return;
  if (!has_thread_) {
    const signals_blocked mask;
    std::thread([this] { keep_time(); }).detach();
    has_thread_ = true;
  }
  holding_.notify_one();
}

void tagged_messages::settle(launch_state state) {
  output_.settle([&](const block_id& block) {
    return block.source == source_ ? state : launch_state::running;
  });
}

void tagged_messages::keep_time() {
  constexpr auto tick_length = std::chrono::milliseconds(5);
  for (;;) {
    std::this_thread::sleep_for(tick_length);
    std::unique_lock lock(mutex_);
    guarded([&] { output_.tick(tick_length); });
    holding_.wait(lock, [&] { return output_.holds_lines(); });
  }
}

}  // namespace devprint::hip
