#include "sinks/backlog.hpp"

#include <malloc.h>

#include "support/catch.hpp"

namespace devprint {
namespace {

TEST_CASE("a backlog keeps order, streams and origins, in little memory") {
  backlog queue(1 << 20);
  constexpr size_t lines = 200000;
  const auto line = [](size_t index) { return std::to_string(index) + std::string(100, 'x'); };
  const auto stream_of = [](size_t index) {
    return index % 50000 == 7 ? stream::err : stream::out;
  };
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };

  const size_t before = allocated();
  for (size_t index = 0; index < lines; ++index) {
    const origin_run origin{.size = line(index).size(), .from = {.block = index}};
    queue.push(stream_of(index), line(index), {&origin, 1});
  }
  CHECK(allocated() - before < 4 << 20);

  size_t matched = 0;
  while (const auto next = queue.pop()) {
    size_t at = 0;
    for (size_t offset = 0; offset < next->origins.size(); offset += sizeof(origin_run)) {
      origin_run origin;
      next->origins.copy(reinterpret_cast<char*>(&origin), sizeof origin, offset);
      if (origin.from.block == matched && next->which == stream_of(matched) &&
          next->text.substr(at, origin.size) == line(matched))
        ++matched;
      at += origin.size;
    }
  }
  CHECK(matched == lines);
}

}  // namespace
}  // namespace devprint
