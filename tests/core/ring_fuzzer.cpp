// Any bytes as the contents of a ring, with a valid stamp wherever a packet could begin.
#include <algorithm>

#include "assemble/assembler.hpp"
#include "sources/ring/batch_renderer.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint;
  const std::string_view input = test::as_text(data, size);
  if (size > 4096 || test::may_print_much(input)) return -1;
  const auto launches = std::make_unique<launch_table>();
  ring_reader ring({.source = 1}, *launches, nullptr);
  const auto place = [&](std::string_view bytes, wire::u64 begin) {
    bytes.copy(reinterpret_cast<char*>(ring.memory().words) + begin, bytes.size());
    for (wire::u64 at = begin; at < begin + bytes.size(); at += wire::packet_alignment) {
      ring.memory().words[wire::word_index(at)] = at ^ ring.initial_state().key;
      ring.memory().marks[wire::page_index(at)] = wire::page_mark(at);
    }
  };
  // What follows the first header also lies where a long batch's second packet would.
  place(input, 0);
  place(input.substr(std::min<size_t>(size, wire::packet_alignment)), wire::max_packet_bytes);

  size_t unwritten = 0;
  const auto count = [&](record_list& written, const late_records& rest) {
    if (rest) rest(written);
    unwritten -= written.all_text().size();
    written.clear();
  };
  assembler lines(count, {});
  decoded result;
  record_list& records = result.records;
  const auto pass_on = [&] {
    unwritten += records.all_text().size();
    lines.add(records);
    result.clear();
  };
  batch_renderer renderer;
  for (claim taken; ring.skip_to_next_packet() && ring.take(taken); ring.release(taken)) {
    renderer.render(ring, taken, result, pass_on);
    pass_on();
  }
  lines.settle([](uint16_t, uint64_t) { return launch_state::finished; });
  if (unwritten != 0) __builtin_trap();
  return 0;
}
