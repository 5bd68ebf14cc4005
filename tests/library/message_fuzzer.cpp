// Any words as a message, and any text as a format and as a HIP tag.
#include <devprint/print.hpp>

#include "hip/tag_reader.hpp"
#include "sources/messages/decoder.hpp"
#include "support/fuzz.hpp"

namespace {

using namespace devprint;

// Large sizes are valid, and would use up the fuzzer's time.
wire::u64 tame(wire::u64 word) {
  word &= ~wire::u64{0x0FFF0000} | wire::u64{0x3F} << 16;  // a width in a settings_change
  const auto kind = static_cast<wire::token>(word & 0xFF);
  const bool is_size = kind == wire::token::setting || kind == wire::token::signed_integer ||
                       kind == wire::token::unsigned_integer;
  return is_size ? word & 0x800000FF003FFFFF : word;
}

void decode(const whole_message& message) {
  decoded result;
  decoder().decode({.block = 0, .source = 1}, 0, message, result);
}

void render_as_format(std::string_view format) {
  using wire::head;
  using wire::token;
  std::vector<wire::u64> words = {head(token::format, 5),
                                  head(token::float32, 0x3FC00000),
                                  head(token::signed_integer, 7, 4),
                                  head(token::list, 1, wire::character + wire::nested),
                                  head(token::character, 'c'),
                                  head(token::text, 3),
                                  0xA597E6,
                                  head(token::boolean, 1),
                                  head(token::text, static_cast<wire::u32>(format.size()))};
  const size_t text_at = words.size();
  words.resize(text_at + (format.size() + 7) / 8);
  format.copy(reinterpret_cast<char*>(words.data() + text_at), format.size());
  decode({{}, words, {}});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input = test::as_text(data, size);
  if (size > 512 || test::may_print_much(input)) return -1;
  render_as_format(input);
  hip::read_tag(DEVPRINT_TAG_MARKER + std::string(input));

  std::vector<wire::u64> words(size / wire::word_bytes + 1);
  input.copy(reinterpret_cast<char*>(words.data()), size);
  std::transform(words.begin() + 1, words.end(), words.begin() + 1, tame);
  thread_memory memory;
  for (std::span<const wire::u64> rest = words; !rest.empty();) {
    if (const auto message = memory.accept({}, 0, 0, rest)) decode(*message);
    rest = rest.subspan(1 + whole_message::from_chunk(rest).words.size());
  }
  return 0;
}
