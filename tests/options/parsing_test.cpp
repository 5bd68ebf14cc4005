#include <random>

#include "options/options.hpp"
#include "support/catch.hpp"

namespace devprint {
namespace {

std::optional<std::string> set(std::string_view name, std::string_view value, options& target) {
  return std::ranges::find(all_options(), name, &option::name)->apply(value, target);
}

wire::index_filter filter(std::string_view value) {
  options chosen;
  REQUIRE(!set("block", value, chosen));
  return chosen.blocks;
}

TEST_CASE("a filter without a comma is linear") {
  CHECK(filter("5").accepts(1, 1, 0, 5));
  CHECK(!filter("5").accepts(5, 1, 0, 13));
  CHECK(filter(" 2 - 3 ").accepts(3, 0, 0, 3));
  CHECK(!filter("2-3").accepts(4, 0, 0, 4));
  CHECK(filter("*").accepts_all());
}

TEST_CASE("a filter with commas is a box, open along the axes that it leaves out") {
  CHECK(filter("1,0,0").accepts(1, 0, 0, 1));
  CHECK(!filter("1,0,0").accepts(1, 0, 1, 1));
  CHECK(filter("*,2-3").accepts(900, 3, 7, 0));
  CHECK(!filter("*,2-3").accepts(900, 4, 7, 0));
}

TEST_CASE("a bad filter is named") {
  const std::string value =
      GENERATE("", "x", "-1", "1-", "3-1", "1,", ",1", "1,2,3,4", "1-2-3", "4294967296", "1 2");
  options chosen;
  CHECK(set("thread", value, chosen).value_or("").starts_with("'" + value + "' is not an index"));
  CHECK(!chosen.filters());
}

TEST_CASE("a pattern's bad field is named") {
  const std::string field = GENERATE("{}", "{rank", "{Rank}", "{rank.x}", "{block.w}", "}", "{");
  options chosen;
  CHECK(set("prefix", "a" + field, chosen).value_or("").starts_with("'" + field + "' is not"));
  CHECK(set("output", "a" + field, chosen).has_value());
  CHECK(chosen.output == destination::own_stream);
}

TEST_CASE("any value is either taken or explained") {
  constexpr std::array words = {"{", "}", "rank", "block", ".x", "1", "-", ",", "*", " ", "on"};
  std::mt19937 random(GENERATE(1U, 2U));
  for (int round = 0; round < 300; ++round) {
    std::string value;
    for (auto count = random() % 6; count > 0; --count) value += words[random() % words.size()];
    for (const option& each : all_options()) {
      options chosen;
      const auto problem = each.apply(value, chosen);
      REQUIRE((!problem || problem->find("' is not ") != std::string::npos));
    }
  }
}

}  // namespace
}  // namespace devprint
