// Any format, rendered from any words. Input: a format, a zero, then the words.
#include <cstdint>

#include "host/printf_format.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint;
  const std::string input(test::as_text(data, size));
  const std::string format = input.substr(0, input.find('\0'));
  std::vector<wire::u64> words((size - format.size()) / wire::word_bytes + 1);
  input.copy(reinterpret_cast<char*>(words.data()), size, format.size());

  // Any word may become the width or precision of a '*', so there all are made small.
  std::string without_stars = format;
  if (std::erase(without_stars, '*') != 0) {
    for (wire::u64& word : words) word = static_cast<wire::u64>(static_cast<int16_t>(word) / 64);
  }
  if (test::may_print_much(without_stars)) return -1;

  column arguments(words, 1);
  text_buffer text;
  printf_format(format).render(arguments, text);
  if (format.find('%') == std::string::npos && view(text) != format) __builtin_trap();
  return 0;
}
