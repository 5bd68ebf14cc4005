#include "sinks/callback_queue.hpp"

#include <future>
#include <list>

#include "support/catch.hpp"

namespace devprint {
namespace {

callback_queue& lasting_queue() {
  static auto* const all = new std::list<callback_queue>;
  return all->emplace_back();
}

TEST_CASE("a blocked callback stalls no sender, and then gets everything in order") {
  callback_queue& queue = lasting_queue();
  std::promise<void> unblock;
  std::string received;
  std::string sent;
  REQUIRE(queue.start([&, gate = unblock.get_future().share()](std::string_view bytes) {
    gate.wait();
    received += bytes;
  }));
  CHECK_FALSE(queue.start({}));
  for (char part = 0; part < 50; ++part) {  // more than stays in memory
    const std::string bytes(1 << 20, part);
    queue.push(bytes);
    sent += bytes;
  }
  unblock.set_value();
  queue.stop();
  CHECK((received == sent));
}

TEST_CASE("a callback can stop itself, and what follows waits for the next") {
  callback_queue& queue = lasting_queue();
  std::string received;
  std::promise<void> stopped;
  queue.push("early ");
  queue.start([&](std::string_view bytes) {
    received += bytes;
    queue.stop();
    callback_queue::wait_for_all();
    stopped.set_value();
  });
  stopped.get_future().wait();
  queue.push("late");
  CHECK(queue.has_unclaimed_bytes());
  queue.start([&](std::string_view bytes) { received += "then " + std::string(bytes); });
  callback_queue::wait_for_all();
  CHECK(received == "early then late");
  queue.stop();
}

TEST_CASE("a sync does not wait for ever for a callback that wants its caller's lock") {
  callback_queue& queue = lasting_queue();
  std::mutex mutex;
  bool called = false;
  queue.start([&](std::string_view /*bytes*/) {
    const std::lock_guard lock(mutex);
    called = true;
  });
  {
    const std::lock_guard lock(mutex);
    queue.push("x");
    callback_queue::wait_for_prompt_ones();
    CHECK_FALSE(called);
  }
  queue.stop();
  CHECK(called);
}

}  // namespace
}  // namespace devprint
