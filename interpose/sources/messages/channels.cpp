#include "sources/messages/channels.hpp"

#include "support/notice.hpp"

namespace devprint {

void channels::add(const value_list& values) {
  values.visit([&](const channel_id& id, std::string_view bytes) {
    guarded([&] { find(id).push(bytes); });
  });
}

callback_queue& channels::find(const channel_id& id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = queues_.find(id); found != queues_.end()) return found->second;
  const auto namesake = queues_.lower_bound({id.name, 0});
  if (namesake != queues_.end() && namesake->first.name == id.name) {
    notice(
        "channel '{}' is used with values of {} bytes and of {}; a subscriber gets only those of "
        "its own size",
        id.name_text(), namesake->first.value_size, id.value_size);
  }
  return queues_[id];
}

void channels::report_unclaimed() {
  const std::lock_guard lock(mutex_);
  for (auto& [id, queue] : queues_) {
    if (queue.has_unclaimed_bytes())
      notice_loss("channel '{}' had values at exit that no subscriber took", id.name_text());
  }
}

}  // namespace devprint
