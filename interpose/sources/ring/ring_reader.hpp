// The host's half of the ring protocol (see wire.hpp).
#pragma once

#include <devprint/wire.hpp>

#include <optional>
#include <span>
#include <vector>

#include "core/launch_table.hpp"
#include "options/options.hpp"
#include "sources/messages/thread_memory.hpp"
#include "sources/ring/ring_memory.hpp"

namespace devprint {

// Consecutive batches taken from a ring. Their words stay in the ring until it is released.
struct claim {
  struct batch {
    wire::packet_header header;  // a checked copy: a kernel could still scribble on the original
    wire::u64 position;
    std::optional<uint64_t> follows_launch;  // as in record_batch
    // For chunks, what their threads' earlier ones have left: either their streams' states,
    // or the long messages that they complete.
    size_t state_count = 0;
    std::optional<size_t> message_count;
  };
  struct message {
    uint32_t thread;
    wire::label label;
    stream_state state;
    size_t end;  // in `message_words`
  };

  std::vector<batch> batches;
  std::vector<wire::u64> long_batch;  // the words of the last batch, if it spanned packets
  std::vector<lanes_in_state> states;
  std::vector<message> messages;
  std::vector<wire::u64> message_words;
  wire::u64 end = 0;
  bool full = false;  // it stopped at its size limit, so more is probably waiting
};

// Owns a ring's memory, which therefore outlives its context. Not thread-safe, but words() may be
// called for any claim that is not yet released.
class ring_reader {
 public:
  // `launches` is told of the grids that print, as those of `context`.
  ring_reader(const origin& source, launch_table& launches, const void* context);

  [[nodiscard]] uint16_t source() const { return source_.source; }
  [[nodiscard]] origin origin_of(const wire::packet_header& header) const {
    origin from = source_;
    from.launch = header.launch;
    from.block = header.block;
    from.extent = header.extent;
    from.site = header.site;
    return from;
  }
  [[nodiscard]] wire::ring& memory() const { return ring_.get(); }
  [[nodiscard]] wire::device_state initial_state(const options& chosen = {}) const;

  // Takes the committed packets at the cursor. Returns false if there are none.
  bool take(claim& taken);
  [[nodiscard]] std::span<const wire::u64> words(const claim& from, const claim::batch& batch,
                                                 std::vector<wire::u64>& scratch) const;
  // Claims are released in the order they were taken.
  void release(const claim& taken);
  // Tells writers again how much room they have. Closes the ring if that word was overwritten.
  void publish_limit();

  [[nodiscard]] wire::u64 cursor() const { return cursor_; }
  [[nodiscard]] wire::u64 released() const { return released_; }
  [[nodiscard]] bool has_packet() const { return is_committed(cursor_); }

  [[nodiscard]] bool is_drained() const { return released_ == cursor_ && !has_packet(); }

  // The first committed packet at or past the cursor.
  [[nodiscard]] std::optional<wire::u64> next_packet() const;

  // Gives up on the uncommitted space before next_packet(). Returns false if there is no packet.
  bool skip_to_next_packet();

  // Notes that the packet at the cursor has been waited for in vain, so that nobody waits again.
  void give_up_at_cursor() { given_up_at_ = cursor_; }
  [[nodiscard]] bool is_given_up() const { return given_up_at_ == cursor_; }

  // Makes writers drop their calls and count them, from the end of the room they already have.
  void close();
  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] wire::u64 dropped() const;

  // Call it now and then, so that waits can pass over a ring that has fallen quiet.
  void follow_news(std::chrono::microseconds elapsed) {
    ring_.follow_news(elapsed, [&] { return is_drained() && !next_packet(); });
  }

 private:
  [[nodiscard]] bool is_committed(wire::u64 position) const;
  void copy_payload(wire::u64 position, size_t count, std::vector<wire::u64>& to) const;
  bool gather(const wire::packet_header& header);
  void follow_threads(claim& taken);
  std::optional<uint64_t> follow_grid(const wire::packet_header& header);
  [[nodiscard]] std::optional<wire::u64> first_packet_between(wire::u64 begin, wire::u64 end) const;

  ring_memory ring_;
  origin source_;
  launch_table& launches_;
  const void* context_;
  wire::u64 key_;
  wire::u64 cursor_ = 0;
  wire::u64 released_ = 0;
  std::optional<wire::u64> given_up_at_;
  bool closed_ = false;
  std::vector<wire::u64> gathered_;  // the packets so far of a long batch
  std::optional<uint64_t> latest_grid_;
  thread_memory memory_;
  std::vector<wire::u64> scratch_;
};

}  // namespace devprint
