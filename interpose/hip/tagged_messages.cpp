#include "hip/tagged_messages.hpp"

#include "sources/messages/channels.hpp"

namespace devprint::hip {
namespace {

bool is_wanted(const block_id& block, uint64_t linear_block, uint32_t thread, wire::label label) {
  const options& chosen = current_options();
  const origin from{
      .block = block.index, .thread = static_cast<int32_t>(thread), .extent = block.extent};
  const auto [block_x, block_y, block_z] = from.block_coordinates();
  const auto [x, y, z] = from.thread_coordinates();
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
  if (output_.holds_lines()) clock_.start();
}

void tagged_messages::settle(launch_state state) {
  output_.settle([&](const block_id& block) {
    return block.source == source_ ? state : launch_state::running;
  });
}

}  // namespace devprint::hip
