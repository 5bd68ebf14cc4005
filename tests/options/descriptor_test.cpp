#include "sinks/descriptor.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <random>
#include <string>
#include <thread>

#include "support/catch.hpp"

namespace devprint {
namespace {

TEST_CASE("each write holds whole lines within PIPE_BUF, or one longer line") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::string text;
  for (int line = 0; line < 2000; ++line)
    text +=
        std::string(random() % 50 == 0 ? PIPE_BUF - 3 + random() % 6 : random() % 99, 'x') + "\n";
  text += "open";

  // This kind of socket shows where each write ended.
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0);
  std::jthread writer([&] {
    write_lines(ends[1], text);
    close(ends[1]);
  });
  std::string received;
  std::string buffer(text.size(), '\0');
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    const std::string_view piece(buffer.data(), static_cast<size_t>(size));
    received += piece;
    CHECK((piece.ends_with('\n') || received.size() == text.size()));
    CHECK((piece.size() <= PIPE_BUF || piece.find('\n') == piece.size() - 1));
  }
  close(ends[0]);
  CHECK((received == text));
}

}  // namespace
}  // namespace devprint
