#include "opencl/call_log.hpp"

#include <array>

#include "opencl/logged.hpp"
#include "support/catch.hpp"

using namespace devprint::test;

namespace {

constexpr uint32_t begins_group = call_log::entry::begins_group;
constexpr size_t roomy = 1024;

constexpr std::array<call_log::entry, 4> three_calls = {
    {{7, begins_group}, {1, 0}, {2, 1}, {4, 0}}};

}  // namespace

TEST_CASE("a log says who made each call, once") {
  auto buffer = logged_buffer(roomy, "abcd", three_calls);
  const call_log log(buffer, 4);
  CHECK(replayed(log) == call_list{{0, "a", 7}, {1, "b", 7}, {0, "cd", 7}});
  CHECK(!log.is_cut_short());
  CHECK(call_log(buffer, 4).empty());
}

TEST_CASE("text that overwrites the log is all kept") {
  constexpr size_t capacity = 96;
  const auto size = GENERATE(range<size_t>(17, capacity + 1));
  const std::string text(size, '\1');
  auto buffer = logged_buffer(capacity, text, three_calls);
  const call_log log(buffer, size);
  CHECK(text_of(replayed(log)) == text);
  CHECK(log.is_cut_short());
}

TEST_CASE("a log ends at a damaged entry") {
  using entry = call_log::entry;
  auto entries = three_calls;
  entries[2] = GENERATE(entry{0, 1}, entry{1, 1}, entry{5, 1}, entry{2, 1 << 16});
  auto buffer = logged_buffer(roomy, "abcd", entries);
  CHECK(replayed(call_log(buffer, 4)) == call_list{{0, "a", 7}, {0, "bcd", unlogged}});
}
