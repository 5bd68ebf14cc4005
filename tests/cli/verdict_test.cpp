// Each way in which the self-test's text can be wrong breaks its own promise, and no other.
#include "cli/doctor/verdict.hpp"

#include "cli/doctor/self_test.hpp"
#include "support/catch.hpp"

namespace {

using namespace devprint::doctor;

// The promises that are broken by a perfect run's text, once `from` is replaced in it.
std::string broken_by(std::string_view from, std::string_view to, const std::string& err = "") {
  std::string text = "a runtime's banner\n[start]\n[host]\n";
  for (unsigned id = block_size; id-- != 0;) text += "T" + std::to_string(id) + ": ok\n";
  text += "[waited]\nline 1\nline 0\n[waited]\n";
  text.replace(text.find(from), from.size(), to);

  backend tested{};
  tested.flood_lines = 2;
  tested.weakened.whole = "no";
  std::string names;
  for (const promise& each : judge({text, err, "", false}, tested).promises) {
    if (!each.broken.empty()) names += each.name;
  }
  return names;
}

}  // namespace

TEST_CASE("the doctor accepts threads in any order") { CHECK(broken_by("", "").empty()); }

TEST_CASE("the doctor sees late and early text") {
  CHECK(broken_by("[host]\nT31: ok\n", "T31: ok\n[host]\n") == "prompt");
  CHECK(broken_by("T0: ok\n[waited]\n", "[waited]\nT0: ok\n") == "prompt");
  CHECK(broken_by("line 0\n[waited]\n", "[waited]\nline 0\n") == "prompt");
}

TEST_CASE("the doctor sees torn lines, unless devprint has warned of them") {
  const std::string warning = "devprint: lines may interleave, because of this\n";
  CHECK(broken_by("T3: ok\nT2:", "T3:T2: ok\n") == "whole");
  CHECK(broken_by("T3: ok\nT2:", "T3:T2: ok\n", warning).empty());
  CHECK(broken_by("line 1\nline 0", "line line 1\n0") == "whole");
}

TEST_CASE("the doctor tells added text from lost text") {
  CHECK(broken_by("line 1\n", "line 1\nline 1\n") == "faithful");
  CHECK(broken_by("line 1\n", "") == "lossless");
}

TEST_CASE("the doctor sees wrong results") {
  CHECK(broken_by("", "", "@wrong_results they differ\n") == "harmless");
}
