#include "cuda/launch_ledger.hpp"

#include "support/catch.hpp"

namespace devprint::cuda {
namespace {

using enum launch_state;
using sort = stream_id::sort;
using states = std::vector<launch_state>;

struct rig {
  void launch(const stream_id& stream, std::optional<uint32_t> shape = 1) {
    ledger.end_launch(ledger.begin_launch(stream, shape), stream, true);
  }
  void sync(const stream_id& stream) { ledger.stream_finished(stream, ledger.now()); }
  [[nodiscard]] bool all_finished() const { return !ledger.has_unfinished(context); }

  [[nodiscard]] states judge(const std::vector<grid_census::grid>& grids) const {
    const verdict result = ledger.judge(context, {grids, true}, ledger.now());
    states found;
    for (const auto& grid : grids) found.push_back(result.state_of(grid.id));
    return found;
  }

  std::array<int, 6> handles{};
  CUcontext context = reinterpret_cast<CUcontext>(handles.data());
  stream_id legacy{context, &handles[1], sort::legacy};
  stream_id blocking{context, &handles[2], sort::blocking};
  stream_id a{context, &handles[3], sort::non_blocking};
  stream_id b{context, &handles[4], sort::non_blocking};
  const void* event = &handles[5];
  launch_ledger ledger;
};

TEST_CASE_METHOD(rig, "a stream's sync proves its own launches only") {
  launch(a);
  launch(b);
  sync(b);
  CHECK(judge({{1, 1}, {2, 1}}) == states{running, finished});
  sync(a);
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig, "a green context's sync proves its own launches only") {
  const auto green = reinterpret_cast<CUcontext>(&handles[5]);
  b.green = green;
  launch(a);
  launch(b);
  ledger.context_finished(green, ledger.now());
  CHECK(judge({{1, 1}, {2, 1}}) == states{running, finished});
  launch(b);
  ledger.context_finished(context, ledger.now());
  CHECK(all_finished());
}

TEST_CASE_METHOD(rig, "the legacy stream waits for blocking streams, destroyed or not") {
  launch(blocking);
  if (GENERATE(false, true)) ledger.forget_stream(blocking.handle);
  launch(a);
  sync(legacy);
  CHECK(judge({{1, 1}, {2, 1}}) == states{finished, running});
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
  ledger.record_event(event, a);
  launch(a);
  if (GENERATE(false, true)) {
    ledger.event_finished(event, ledger.now());
  } else {
    ledger.wait_for_event(b, event);
    sync(b);
  }
  CHECK(judge({{1, 1}}) == states{finished});
  CHECK(judge({{2, 1}}) == states{unknown});  // the driver's own kernels take ids too
  CHECK(judge({{5, 1}, {9, 1}}) == states{finished, running});
}

TEST_CASE_METHOD(rig, "a grid's shape tells launches apart when some are silent") {
  launch(a, 7);
  launch(b, 8);
  sync(b);
  CHECK(judge({{20, 8}}) == states{finished});
  CHECK(judge({{20, 7}}) == states{running});
  CHECK(judge({{20, 9}}) == states{unknown});
}

TEST_CASE_METHOD(rig, "a running graph may own any grid") {
  launch(a, std::nullopt);
  launch(b);
  sync(b);
  CHECK(judge({{1, 2}, {2, 1}}) == states{running, unknown});
}

TEST_CASE_METHOD(rig, "a wait proves nothing of a launch that was submitted during it") {
  const auto ticket = ledger.begin_launch(a, 1);
  const auto before = ledger.now();
  const bool submitted = GENERATE(false, true);
  ledger.end_launch(ticket, a, submitted);
  ledger.context_finished(context, before);
  CHECK(all_finished() == !submitted);
}

TEST_CASE_METHOD(rig, "a new stream with an old one's handle proves nothing of it") {
  launch(a);
  ledger.forget_stream(a.handle);
  launch(a);
  sync(a);
  CHECK(judge({{1, 1}, {2, 1}}) == states{running, finished});
}

TEST_CASE_METHOD(rig, "a long run of launches is still proved by one sync") {
  for (int count = 0; count < 100000; ++count) launch(count % 2 == 0 ? a : b);
  sync(a);
  CHECK_FALSE(all_finished());
  sync(b);
  grid_census seen{{{3, 1}}, true};
  ledger.retire(context, seen, ledger.now());
  CHECK(ledger.empty());
  CHECK(seen.grids.empty());
}

}  // namespace
}  // namespace devprint::cuda
