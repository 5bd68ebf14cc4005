#include "sinks/stdio_sink.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <future>
#include <utility>

#include "support/catch.hpp"

namespace devprint {
namespace {

// Points stdout at a pipe for the length of `work`, and returns what came through.
template <class Work>
std::string through_pipe(int flags, Work work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0 || fcntl(ends[1], F_SETFL, flags) != 0) return "no pipe";
  auto reader = std::async(std::launch::async, [&] {
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;)
      text.append(buffer.data(), static_cast<size_t>(size));
    close(ends[0]);
    return text;
  });
  FILE* const original = std::exchange(stdout, fdopen(ends[1], "w"));
  work();
  fclose(std::exchange(stdout, original));
  return reader.get();
}

TEST_CASE("device text follows what the host has buffered") {
  CHECK(through_pipe(0, [] {
          fputs("host\n", stdout);
          write_to_stdio(stream::out, "device\n");
          dprintf(fileno(stdout), "raw\n");
        }) == "host\ndevice\nraw\n");
}

TEST_CASE("device text stays out of a line that the host is building") {
  CHECK(through_pipe(0, [] {
          fputs("whole\nhalf", stdout);
          write_to_stdio(stream::out, "device\n");
          write_to_stdio(stream::out, "again\n");
          fputs(" and half\n", stdout);
        }) == "whole\ndevice\nagain\nhalf and half\n");
}

TEST_CASE("half a line that the host prints before a wait comes before that wait's text") {
  CHECK(through_pipe(0, [] {
          fputs("result: ", stdout);
          note_host_text();
          write_to_stdio(stream::out, "42\n");
          fputs("8 bytes ", stdout);
          write_to_stdio(stream::out, "device\n");
        }) == "result: 42\ndevice\n8 bytes ");
}

TEST_CASE("a non-blocking stdout loses nothing") {
  const std::string text(1 << 20, 'x');
  CHECK((through_pipe(O_NONBLOCK, [&] { write_to_stdio(stream::out, text); }) == text));
}

TEST_CASE("a host that holds stdout's lock while it waits for us does not hang") {
  CHECK(through_pipe(0, [] {
          flockfile(stdout);
          std::async(std::launch::async, [] { write_to_stdio(stream::out, "device\n"); }).wait();
          funlockfile(stdout);
        }) == "device\n");
}

TEST_CASE("a failed write reaches ferror") {
  const stream which = GENERATE(stream::out, stream::err);
  const int buffering = GENERATE(_IOFBF, _IOLBF, _IONBF);
  const size_t size = GENERATE(1U, 100000U);
  FILE* const full = fopen("/dev/full", "we");
  REQUIRE(full != nullptr);
  setvbuf(full, nullptr, buffering, BUFSIZ);
  FILE*& standard = which == stream::out ? stdout : stderr;
  FILE* const original = std::exchange(standard, full);
  write_to_stdio(which, std::string(size, 'x'));
  standard = original;
  CHECK(ferror(full) != 0);
  fclose(full);
}

}  // namespace
}  // namespace devprint
