#include "support/notice.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/catch.hpp"

namespace devprint {
namespace {

// Runs `work` in a child, which leaves this process's count of notices as it was.
template <class Work>
std::string stderr_of(Work work) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    work();
    _exit(0);
  }
  close(ends[1]);
  std::string text;
  for (char next = 0; read(ends[0], &next, 1) == 1;) text += next;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return text;
}

TEST_CASE("other notices do not crowd out a loss") {
  const std::string text = stderr_of([] {
    for (int index = 0; index < 100; ++index) notice("remark {}", index);
    notice_loss("{} calls were lost", 7);
    notice_out_of_memory();
  });
  CHECK(text.find("remark 32") == std::string::npos);
  CHECK(text.ends_with(
      "devprint: 7 calls were lost\ndevprint: out of memory; some output may be lost\n"));
}

TEST_CASE("a loss that repeats neither floods stderr nor hides another") {
  const std::string text = stderr_of([] {
    for (int index = 0; index < 1000; ++index) notice_loss("{} lines were lost", index / 2);
    for (int index = 0; index < 1000; ++index) notice_loss_text("the rest is lost");
  });
  CHECK(text.starts_with("devprint: 0 lines were lost\ndevprint: 1 lines were lost\n"));
  CHECK(text.ends_with(" lines were lost\ndevprint: the rest is lost\n"));
  CHECK(std::ranges::count(text, '\n') <= 33);
}

}  // namespace
}  // namespace devprint
