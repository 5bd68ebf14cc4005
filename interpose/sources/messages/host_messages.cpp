#include "sources/messages/host_messages.hpp"

#include <pthread.h>

#include <memory>
#include <utility>

#include "core/host_order.hpp"
#include "core/pipeline.hpp"
#include "ending/exit_guard.hpp"
#include "sinks/line_callback.hpp"
#include "sources/messages/channels.hpp"
#include "sources/messages/decoder.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

using wire::label;

class host_thread {
 public:
  void take(std::span<const wire::u64> chunk) {
    const origin block;
    const auto message = memory_.accept(block, 0, 0, chunk);
    if (!message || message->label.log_level() < current_options().level) return;
    if (message->label.has(label::is_log)) write();
    decoder_.decode(block, 0, *message, pending_);
    if (message->label.has(label::is_value)) {
      process_local<channels>().add(pending_.values);
      pending_.values.clear();
    } else if (!message->label.has(label::is_stream) || message->label.has(label::closes) ||
               pending_.records.all_text().size() > longest_held) {
      write(message->label.log_level());
    }
  }

  void write(wire::level level = wire::level::none) {
    if (pending_.records.empty()) return;
    follow_host_text();
    pending_.records.for_each_stream(
        [&](std::span<const record_batch> batches, std::string_view text) {
          const stream which = batches.front().from.which;
          // What the line callback prints must not come back to it.
          line_callback::is_running_on_this_thread()
              ? write_to_stdio(which, text)
              : process_local<pipeline>().add_host_text(which, text, level);
        });
    pending_.records.clear();
    if (process_local<router>().has_waiting_text()) python::deliver();
  }

 private:
  static constexpr size_t longest_held = 1 << 20;

  thread_memory memory_;
  decoder decoder_;
  decoded pending_;
};

// Plain pointers, so that destructors can print after the thread's own have run.
thread_local host_thread* current = nullptr;
thread_local bool is_ending = false;

void finish_thread() {
  const std::unique_ptr<host_thread> ended(std::exchange(current, nullptr));
  if (ended != nullptr) guarded([&] { ended->write(); });
}

}  // namespace

void take_host_chunk(const wire::u64* chunk) {
  if (current == nullptr) {
    // A forked child must not print its parent's text.
    [[maybe_unused]] static const int watching =
        pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
    static thread_local const struct at_thread_exit {
      ~at_thread_exit() {
        is_ending = true;
        guarded_at_exit(finish_thread);
      }
    } finishes_it;
    current = new host_thread;
  }
  const label first = label::from(*chunk);
  current->take({chunk, first.size()});
  if (is_ending && !first.has(label::has_more)) finish_thread();
}

}  // namespace devprint
