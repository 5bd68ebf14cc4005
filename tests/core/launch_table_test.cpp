#include "core/launch_table.hpp"

#include <devprint/wire.hpp>
#include <random>
#include <set>
#include <thread>

#include "support/catch.hpp"

namespace devprint {
namespace {

using sort = stream_id::sort;
using verdicts = std::vector<bool>;

struct grid {
  uint64_t id;
  uint32_t shape;
};

struct rig {
  void launch(const stream_id& stream, const launch_traits& traits = {1}) {
    table.end_launch(table.begin_launch(stream, traits), stream, true);
  }
  void sync(const stream_id& stream) { table.stream_finished(stream, table.now()); }
  bool all_finished() { return table.is_idle(context); }
  std::optional<uint64_t> see(uint64_t id, uint32_t shape = 1) {
    return table.note_grid(context, id, shape);
  }

  // Whether each has finished.
  verdicts judge(const std::vector<grid>& grids) {
    for (const grid& each : grids) see(each.id, each.shape);
    verdicts found;
    for (const grid& each : grids) found.push_back(table.has_finished(context, each.id));
    return found;
  }

  std::array<int, 6> handles{};
  const void* context = handles.data();
  stream_id legacy{context, &handles[1], sort::legacy};
  stream_id blocking{context, &handles[2], sort::blocking};
  stream_id a{context, &handles[3], sort::non_blocking};
  stream_id b{context, &handles[4], sort::non_blocking};
  const void* event = &handles[5];
  std::unique_ptr<launch_table> owner = std::make_unique<launch_table>();
  launch_table& table = *owner;
};

TEST_CASE_METHOD(rig, "a stream's sync proves its own launches only") {
  launch(a);
  launch(b);
  sync(b);
  CHECK(judge({{1, 1}, {2, 1}}) == verdicts{false, true});
  sync(a);
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig, "a green context's sync proves its own launches only") {
  b.part = &handles[5];
  launch(a);
  launch(b);
  table.context_finished(b.part, table.now());
  CHECK(judge({{1, 1}, {2, 1}}) == verdicts{false, true});
  launch(b);
  table.context_finished(context, table.now());
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig, "the legacy stream waits for blocking streams, destroyed or not") {
  launch(blocking);
  if (GENERATE(false, true)) table.forget_stream(blocking.handle);
  launch(a);
  sync(legacy);
  CHECK(judge({{1, 1}, {2, 1}}) == verdicts{true, false});
}

TEST_CASE_METHOD(rig, "a blocking stream waits for the legacy one only once it has work") {
  launch(legacy);
  sync(blocking);
  CHECK_FALSE(all_finished());
  launch(blocking);
  sync(blocking);
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig, "an event proves what came before it, also through another stream") {
  launch(a);
  table.record_event(event, a);
  launch(a);
  if (GENERATE(false, true)) {
    table.event_finished(event, table.now());
  } else {
    table.wait_for_event(b, event);
    sync(b);
  }
  const int printed = GENERATE(0, 1, 2);
  if (printed == 0) CHECK(judge({{1, 1}}) == verdicts{true});
  if (printed == 1) CHECK(judge({{2, 1}}) == verdicts{false});  // the driver's kernels take ids too
  if (printed == 2) CHECK(judge({{5, 1}, {9, 1}}) == verdicts{true, false});
}

TEST_CASE_METHOD(rig, "a grid's shape tells launches apart when some are silent") {
  launch(a, {7});
  launch(b, {8});
  sync(b);
  const uint32_t shape = GENERATE(7U, 8U);
  CHECK(judge({{20, shape}}) == verdicts{shape == 8});
}

TEST_CASE_METHOD(rig, "a running graph may own any grid, and any launch a child grid") {
  const bool is_graph = GENERATE(false, true);
  launch(a, is_graph ? launch_traits() : launch_traits{5});
  launch(b);
  sync(b);
  CHECK(judge({{is_graph ? 2 : wire::child_grid | 2, 1}}) == verdicts{false});
}

TEST_CASE_METHOD(rig,
                 "a grid stays finished when the next launch is made before it is asked about") {
  launch(a);
  see(4);
  sync(a);
  launch(a);
  CHECK(table.has_finished(context, 4));
  CHECK(judge({{5, 1}}) == verdicts{false});
}

TEST_CASE_METHOD(rig, "a wait proves nothing of a launch that was submitted during it") {
  const ticket own = table.begin_launch(a, {1});
  const ticket before = table.now();
  const bool submitted = GENERATE(false, true);
  table.end_launch(own, a, submitted);
  table.context_finished(context, before);
  CHECK(all_finished() == !submitted);
}

TEST_CASE_METHOD(rig, "a new stream with an old one's handle proves nothing of it") {
  launch(a);
  table.forget_stream(a.handle);
  launch(a);
  sync(a);
  CHECK(judge({{1, 1}, {2, 1}}) == verdicts{false, true});
}

TEST_CASE_METHOD(rig, "a long run of launches is still proved by one sync") {
  for (int count = 0; count < 100000; ++count) launch(count % 2 == 0 ? a : b);
  sync(a);
  CHECK_FALSE(all_finished());
  sync(b);
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig,
                 "a grid has ended when the next on its stream prints, also in a graph's replay") {
  launch(a, {});
  launch(a, {});
  launch(b, {9});  // of another shape
  CHECK(see(6) == std::nullopt);
  CHECK(see(7) == 6);
  CHECK(see(wire::child_grid | 1) == std::nullopt);
  CHECK(see(7) == std::nullopt);
  CHECK(see(6) == 7);
}

TEST_CASE_METHOD(rig, "grids that may overlap do not end each other") {
  launch(a);
  GENERATE(false, true) ? launch(b) : launch(a, {.shape = 1, .is_serial = false});
  see(1);
  CHECK(see(2) == std::nullopt);
}

TEST_CASE_METHOD(rig, "whatever streams and events do, a wait proves exactly what precedes it") {
  std::mt19937 random(GENERATE(1U, 2U, 3U, 4U));
  const std::array streams = {a, b, stream_id{context, handles.data(), sort::non_blocking}};
  // The launches that come before each stream's end, and each event. A launch's shape is its
  // number.
  std::array<std::set<uint32_t>, 3> on_stream;
  std::array<std::set<uint32_t>, 4> at_event;
  std::set<uint32_t> finished;
  uint32_t launches = 0;
  while (launches < 100) {
    const size_t stream = random() % streams.size();
    std::set<uint32_t>& marked = at_event[random() % at_event.size()];
    switch (random() % 8) {
      case 0:
        sync(streams[stream]);
        finished.insert(on_stream[stream].begin(), on_stream[stream].end());
        break;
      case 1:
        table.event_finished(&marked, table.now());
        finished.insert(marked.begin(), marked.end());
        break;
      case 2:
      case 3:
        table.record_event(&marked, streams[stream]);
        marked = on_stream[stream];
        break;
      case 4:
      case 5:
        table.wait_for_event(streams[stream], &marked);
        on_stream[stream].insert(marked.begin(), marked.end());
        break;
      default:
        launch(streams[stream], {++launches});
        see(launches, launches);
        on_stream[stream].insert(launches);
    }
    std::set<uint32_t> proved;
    for (uint32_t each = 1; each <= launches; ++each) {
      if (table.has_finished(context, each)) proved.insert(each);
    }
    REQUIRE(proved == finished);
  }
}

TEST_CASE_METHOD(rig, "the steps of many threads are all applied, however the log wraps") {
  std::array<std::jthread, 8> threads;
  for (std::jthread& each : threads) {
    each = std::jthread([this, own = stream_id{context, &each, sort::non_blocking}] {
      for (int round = 0; round < 3000; ++round) {
        launch(own);
        sync(own);
      }
    });
  }
  launch(a, {2});
  threads = {};
  CHECK(judge({{1, 1}, {2, 2}}) == verdicts{true, false});
  sync(a);
  CHECK(all_finished());
}

}  // namespace
}  // namespace devprint
