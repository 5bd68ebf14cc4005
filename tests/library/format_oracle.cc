// Generates calls, and what libc++'s std::format gives for them: format_oracle CASES EXPECTED
//
// Specs are drawn without regard to type, so the oracle also decides which are errors.
#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <fstream>
#include <random>
#include <string>

#include "format_case.hpp"

namespace {

class generator {
 public:
  format_case next() {
    format_case made{};
    made.type = below(format_case::type_count);
    made.width = below(20);
    made.precision = below(24);
    made.bits = bits_for(made.type);
    pick({"", "a", "hello, world", R"(say "hi"\)", "tab\there", "naïve café", "日本語のテキスト",
          "🚀 up", "cafe\\u0301 noir"})
        .copy(made.text, sizeof made.text);
    std::string spec = made.type == 10 ? list_spec() : value_spec(made.type);
    // With "#g" libc++ counts the zeros of 0.05 as significant, unlike the standard and printf.
    const double size = std::fabs(made.type < 14 ? made.as<float>() : made.as<double>());
    if (size < 1 && (spec.ends_with('g') || spec.ends_with('G'))) std::erase(spec, '#');
    (pick({"", "x=", "{{", "é "}) + "{0" + (spec.empty() ? "" : ":") + spec + "}" +
     pick({"", "", "}}", " {1}", "{0}"}))
        .copy(made.format, sizeof made.format);
    return made;
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }
  std::string maybe(int percent, const std::string& text) {
    return below(100) < percent ? text : "";
  }

  uint64_t bits_for(int type) {
    if (type < 12 || below(3) == 0)
      return (below(4) == 0 ? ~uint64_t{0} : 0) ^ random_() >> (type < 12 ? below(64) : 0);
    constexpr std::array special = {0.0,      -0.0,   1.0,      0.5,       2.5,
                                    1e5,      1e15,   1e16,     1e-4,      1e-5,
                                    999999.5, 5e-324, HUGE_VAL, -HUGE_VAL, double{NAN}};
    const double value = below(3) == 0 ? special[random_() % special.size()]
                                       : (below(200001) - 100000) * std::pow(10, below(14) - 9);
    return type < 14 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                     : std::bit_cast<uint64_t>(value);
  }

  std::string alignment() {
    const std::string fill = maybe(50, pick({"*", "0", " ", "<", "é", "→", "x"}));
    return maybe(40, fill + pick({"<", "^", ">"}));
  }
  std::string width() { return maybe(60, below(3) == 0 ? "{1}" : std::to_string(1 + below(30))); }

  std::string value_spec(int type) {
    const bool is_float = type >= 12;
    const bool is_number = is_float || type < 6 || type >= 10;
    const int flag_percent = is_number ? 25 : 4;
    std::string spec = alignment();
    spec += maybe(flag_percent, pick({"+", "-", " "}));
    spec += maybe(flag_percent, "#");
    spec += maybe(flag_percent, "0");
    spec += width();
    spec += maybe(is_float || type == 9 ? 50 : 2,
                  below(3) == 0 ? ".{2}" : "." + std::to_string(below(20)));
    spec += maybe(2, "L");
    if (is_float && below(20) != 0)
      return spec + pick({"", "", "a", "A", "e", "E", "f", "F", "g", "G"});
    if (is_number && below(20) != 0) return spec + pick({"", "", "d", "b", "B", "o", "x", "X"});
    return spec + maybe(60, pick({"c", "s", "?", "p", "P", "d", "x", "f", "z"}));
  }

  std::string list_spec() {
    std::string spec = alignment();
    spec += width();
    spec += maybe(30, "n");
    return spec + maybe(60, ":" + value_spec(10));
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 random_{2027};
};

}  // namespace

int main(int /*count*/, char** paths) {  // NOLINT(bugprone-exception-escape)
  std::ofstream cases(paths[1], std::ios::binary);
  std::ofstream expected(paths[2]);
  generator source;
  for (int left = 40000; left != 0; --left) {
    const format_case made = source.next();
    cases.write(reinterpret_cast<const char*>(&made), sizeof made);
    made.with_value([&](const auto& value) {
      std::string text = "error";
      try {
        text = "=" +
               std::vformat(made.format, std::make_format_args(value, made.width, made.precision));
      } catch (const std::format_error&) {  // NOLINT(bugprone-empty-catch)
      }
      expected << made.type << ' ' << made.format << '\x1f' << text << '\x1e';
    });
  }
}
