#include "hip/tagged_messages.hpp"

#include "core/launch_table.hpp"
#include "sources/messages/channels.hpp"

namespace devprint::hip {
namespace {

bool is_wanted(const origin& from, uint64_t linear_block, wire::label label) {
  const options& chosen = current_options();
  const auto [block_x, block_y, block_z] = from.block_coordinates();
  const auto [x, y, z] = from.thread_coordinates();
  return label.has(wire::label::is_value) ||
         (label.log_level() >= chosen.level &&
          chosen.blocks.accepts(block_x, block_y, block_z, linear_block) &&
          chosen.threads.accepts(x, y, z, static_cast<uint32_t>(from.thread)));
}

}  // namespace

void tagged_messages::add(const tagged_chunk& tag) {
  const wire::place place = tag.place();
  origin block = source_;
  block.launch = place.launch % origin::not_a_launch;
  block.block = place.block;
  block.extent = static_cast<uint32_t>(place.extent_and_thread);
  block.site = place.site;
  const uint32_t thread = static_cast<uint16_t>(place.extent_and_thread >> 32);
  if (!is_wanted(block.with_thread(thread), place.linear_block,
                 wire::label::from(tag.chunk().front())))
    return;

  const std::lock_guard lock(mutex_);
  const uint32_t lane = thread % most_lanes;
  const auto message = memory_.accept(block, thread - lane, lane, tag.chunk());
  if (!message) return;
  result_.clear();
  if (std::exchange(latest_launch_, block.launch) != block.launch) {
    if (const auto ended = process_local<launch_table>().note_grid(&all_devices, block.launch, {}))
      result_.records.follow_launch(*ended);
  }
  decoder_.decode(block, thread, *message, result_);
  if (!result_.values.empty()) return process_local<channels>().add(result_.values);
  output_.add(result_.records);
}

}  // namespace devprint::hip
