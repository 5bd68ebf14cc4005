// The device's encoder and the host's renderer together, against glibc.
#include <climits>
#include <cmath>
#include <random>

#include "host/printf_format.hpp"
#include "support/catch.hpp"
#include "support/cpu_warp.hpp"

namespace devprint {
namespace {

template <class... Args>
std::string ours(const std::string& format, Args... args) {
  const auto buffer = test::pack_arguments(args...);
  detail::printf_encoder encoder(format.c_str(), buffer.data());
  std::vector<wire::u64> words;
  for (wire::u64 word = 0; encoder.next(word);) words.push_back(word);
  column arguments(words, 1);
  text_buffer text;
  printf_format(format).render(arguments, text);
  return std::string(view(text));
}

template <class... Args>
void check_as_glibc(const std::string& format, Args... args) {
  std::vector<char> text(4096);
  const int size = std::snprintf(text.data(), text.size(), format.c_str(), args...);
  CAPTURE(format);
  REQUIRE(ours(format, args...) == std::string(text.data(), static_cast<size_t>(size)));
}

class random_calls {
 public:
  size_t below(size_t bound) { return random_() % bound; }

  std::string prefix() {
    std::string text = "<%";
    for (const char flag : std::string_view("-+ #0")) {
      if (below(5) == 0) text += flag;
    }
    if (below(2) == 0) text += std::to_string(1 + below(30));
    if (below(3) == 0) text += "." + (below(8) == 0 ? "" : std::to_string(below(25)));
    return text;
  }

  long long integer() { return static_cast<long long>(random_()) >> below(64); }

  double real() {
    constexpr std::array special = {0.0, -0.0,     0.5,      2.5,       9.9999995,   1e-5,
                                    1e5, 999999.5, HUGE_VAL, -HUGE_VAL, double{NAN}, -double{NAN}};
    if (below(4) == 0) return special[below(special.size())];
    return below(3) == 0 ? std::bit_cast<double>(random_()) : static_cast<double>(integer()) / 4096;
  }

 private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): repeatable on purpose
  std::mt19937_64 random_{20270102};
};

TEST_CASE("random conversions render as glibc's") {
  random_calls any;
  for (int round = 0; round < 20000; ++round) {
    const char type = "diouxX"[any.below(6)];
    check_as_glibc(any.prefix() + std::array{"", "h", "hh"}[any.below(3)] + type + ">",
                   static_cast<int>(any.integer()));
    check_as_glibc(any.prefix() + std::array{"l", "ll", "z", "t", "j"}[any.below(5)] + type + ">",
                   any.integer());
    check_as_glibc(any.prefix() + "fFeEgGaA"[any.below(8)] + ">", any.real());
    check_as_glibc(any.prefix() + "s>%d", &"the quick brown fox jumps"[any.below(26)], 7);
    check_as_glibc(any.prefix() + "c>", static_cast<int>(any.below(256)));
    check_as_glibc(any.prefix() + "p>", any.below(4) == 0 ? nullptr : &any);
    check_as_glibc(any.prefix() + "s>", static_cast<const char*>(nullptr));
    const auto star = [&] { return static_cast<int>(any.below(40)) - 15; };
    check_as_glibc("%*.*f|%.*s|%0*d", star(), star(), any.real(), star(), "abcdefghijkl", star(),
                   -12);
  }
}

TEST_CASE("the conversions that stock CUDA gets wrong") {
  CHECK(ours("%zu|%hhd|%.*f|%.*s|%td", size_t{7}, 300, 2, 3.14159, 2, "abcdef", ptrdiff_t{-1}) ==
        "7|44|3.14|ab|-1");
  check_as_glibc("%lld %d %.300f %500d", LLONG_MIN, INT_MIN, 1e308, 1);
  check_as_glibc("%ls|%5.2ls|%lc|%d", L"wide text", L"abc", wint_t{'z'}, 3);
  CHECK(ours("%Lf", 1.5) == "1.500000");
}

TEST_CASE("there is no limit on arguments") {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    std::string format;
    for (size_t count = 0; count < sizeof...(Index); ++count) format += "%d,";
    check_as_glibc(format, Index...);
  }(std::make_integer_sequence<int, 100>());
}

TEST_CASE("%n takes its argument and writes nothing") {
  int untouched = 5;
  CHECK(ours("a%nb%d", &untouched, 1) == "ab1");
  CHECK(untouched == 5);
}

TEST_CASE("an unknown conversion stays as text and takes no argument") {
  CHECK(ours("%y %*y %1$d %d%% 100%", 4) == "%y %*y %1$d 4% 100%");
}

TEST_CASE("a precision stops the reading of a string that has no terminator") {
  const std::vector<char> exact(8, 'x');
  CHECK(ours("%.8s|%.*s", exact.data(), 3, exact.data() + 5) == "xxxxxxxx|xxx");
}

}  // namespace
}  // namespace devprint
