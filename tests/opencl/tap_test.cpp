#include "sources/tap/tap.hpp"

#include <climits>

#include "support/catch.hpp"

using namespace devprint;

namespace {

struct diverted {
  static inline std::string text;
  static constexpr tap_rules rules = {.divert = [](std::string_view piece) { text = piece; }};
};

template <class... Args>
void check_piece(const char* format, Args... args) {
  CAPTURE(format);
  std::array<char, 200> expected{};
  const int length = std::snprintf(expected.data(), expected.size(), format, args...);
  CHECK(detail::stdio_calls<diverted>::fprintf(stdout, format, args...) == length);
  CHECK(diverted::text == std::string(expected.data(), static_cast<size_t>(length)));
}

}  // namespace

TEST_CASE("a diverted piece is what libc would have printed") {
  const int value = GENERATE(0, 7, -1, 'x', INT_MIN, INT_MAX);
  for (const char* format :
       {"%d", "%u", "%c", "a%db", "%5d", "%-3c|", "%.0u", "%+d", "%hhd", "%x", "%d%%"})
    check_piece(format, value);
  for (const char* format : {"%016lx", "%ld", "%lu"}) check_piece(format, value * 0x12345679L);
  check_piece("%d %s %5.1f %c", value, "text", 1.5, 'z');
}

TEST_CASE("a diverted string is what libc would have printed") {
  const char* const text = GENERATE("", "text", static_cast<const char*>(nullptr));
  for (const char* format : {"%s", "<%s>", "%8s", "%.2s"}) check_piece(format, text);
}
