#include "hooks/c_api.hpp"

#include <stdexcept>

#include "ending/exit_sequence.hpp"
#include "sinks/line_callback.hpp"
#include "sources/messages/channels.hpp"
#include "sources/messages/host_messages.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

void flush() {
  flush_sources(false);
  guarded(callback_queue::wait_for_all);
}

int set_line_callback(devprint_line_callback callback, void* user) {
  int result = -1;
  flush_sources(false);
  guarded([&] {
    process_local<line_callback>().set(callback, user);
    exit_sequence::arm_for_callbacks();
    result = 0;
  });
  return result;
}

devprint_subscription* subscribe(const char* name, size_t value_size,
                                 devprint_value_callback callback, void* user) {
  callback_queue* started = nullptr;
  guarded([&] {
    if (name == nullptr || value_size == 0 || callback == nullptr)
      throw std::invalid_argument(
          "a subscription needs a channel's name, a size above 0 and a callback");
    channel_id id{.value_size = value_size};
    if (std::string_view(name).copy(id.name.data(), id.name.size()) != std::strlen(name))
      throw std::invalid_argument(
          fmt::format("channel '{}' has a name of over {} bytes", name, id.name.size()));
    callback_queue& queue = process_local<channels>().find(id);
    if (!queue.start([=](std::string_view bytes) {
          callback(bytes.data(), bytes.size() / value_size, user);
        }))
      throw std::invalid_argument(fmt::format("channel '{}' has a subscriber already", name));
    exit_sequence::arm_for_callbacks();
    started = &queue;
  });
  return reinterpret_cast<devprint_subscription*>(started);
}

void unsubscribe(devprint_subscription* subscription) {
  flush_sources(false);
  guarded([&] { reinterpret_cast<callback_queue*>(subscription)->stop(); });
}

void send_chunk(const wire::u64* chunk) {
  guarded([&] { take_host_chunk(chunk); });
}

}  // namespace

const devprint_api c_api = {flush, set_line_callback, subscribe, unsubscribe, send_chunk};

}  // namespace devprint
