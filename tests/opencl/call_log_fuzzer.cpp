// Whatever a kernel leaves in its log, every byte of its text is replayed.
#include "opencl/logged.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint::test;
  constexpr size_t most_entries = 32;
  constexpr size_t capacity = sizeof(call_log::header) + most_entries * sizeof(call_log::entry);
  if (size == 0) return 0;
  const size_t count = std::min(data[0] % (most_entries + 1), (size - 1) / 2);
  // Two bytes make an entry. A negative one is a large number, and -1 begins a group.
  const auto number = [&](size_t at) { return data[at] < 128 ? data[at] : ~0xffU | data[at]; };
  std::vector<call_log::entry> entries(count);
  for (size_t at = 0; at < count; ++at) entries[at] = {number(2 * at + 1), number(2 * at + 2)};
  std::string text(data + 1 + 2 * count, data + size);
  text.resize(std::min(text.size(), capacity));

  auto buffer = logged_buffer(capacity, text, entries);
  const call_log log(buffer, text.size());
  if (text_of(replayed(log)) != text) __builtin_trap();
  return 0;
}
