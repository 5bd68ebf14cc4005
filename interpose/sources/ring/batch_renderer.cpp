#include "sources/ring/batch_renderer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sources/ring/chunk_batch.hpp"

namespace devprint {

void batch_renderer::render(const ring_reader& ring, const claim& taken, decoded& out,
                            const std::function<void()>& make_room) {
  const auto limit_text = [&] {
    constexpr size_t large_text = 1 << 20;
    if (out.records.all_text().size() > large_text) make_room();
  };
  std::span<const lanes_in_state> later_states = taken.states;
  size_t next_message = 0;
  size_t next_word = 0;
  for (const claim::batch& batch : taken.batches) {
    const origin block = ring.origin_of(batch.header);
    out.records.begin_call(batch.header.first_thread);
    if (batch.follows_launch) out.records.follow_launch(*batch.follows_launch);
    const auto decode = [&](uint32_t thread, const whole_message& message) {
      decoder_.decode(block, thread, message, out);
      limit_text();
    };
    const auto states = later_states.first(batch.state_count);
    later_states = later_states.subspan(batch.state_count);
    if (batch.message_count) {
      for (size_t left = batch.message_count.value_or(0); left != 0; --left) {
        const claim::message& each = taken.messages[next_message++];
        decode(each.thread,
               {each.label, std::span(taken.message_words).subspan(next_word, each.end - next_word),
                each.state});
        next_word = each.end;
      }
    } else if (const auto words = ring.words(taken, batch, scratch_);
               batch.header.kind == wire::batch_kind::chunks) {
      chunk_batch(batch.header, words)
          .for_each([&](uint32_t lane, std::span<const wire::u64> chunk) {
            whole_message message = whole_message::from_chunk(chunk);
            for (const lanes_in_state& each : states) {
              if ((each.lanes & only_lane(lane)) != 0) message.state = each.state;
            }
            decode(batch.header.first_thread + lane, message);
          });
    } else {
      out.records.set_origin(block);
      render_printf(batch.header, words, out.records, limit_text);
    }
  }
}

template <class AfterEach>
void batch_renderer::render_printf(const wire::packet_header& header,
                                   std::span<const wire::u64> words, record_list& records,
                                   AfterEach after_each) {
  column shared(words.first(header.format_words), 1);
  const printf_format* format = header.format_words != 0 ? &formats_.take_format(shared) : nullptr;
  const auto width = static_cast<size_t>(std::popcount(header.lanes));
  size_t first_word = header.format_words;
  for_each_lane(header.lanes, [&](uint32_t lane) {
    column arguments(words.subspan(std::min(first_word++, words.size())), width);
    (format != nullptr ? *format : formats_.take_format(arguments))
        .render(arguments, records.text());
    records.end_record(header.first_thread + lane);
    after_each();
  });
}

}  // namespace devprint
