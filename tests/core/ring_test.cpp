// The ring protocol from end to end: the device's writer on CPU threads, the reader and the drain.

#include <cstring>
#include <devprint/detail/chunk_writer.hpp>
#include <sstream>

#include "core/statistics.hpp"
#include "sources/ring/ring_source.hpp"
#include "support/catch.hpp"
#include "support/cpu_warp.hpp"
#include "support/function_sink.hpp"
#include "support/process_local.hpp"

struct through_ring {
  static inline devprint::wire::device_state* state = nullptr;

  static bool wants(devprint::wire::label /*label*/) { return true; }
  static void send(devprint::wire::outgoing_chunk& chunk) {
    devprint::detail::write_chunk<devprint::test::cpu_warp>(*state, chunk);
  }
};

#define DEVPRINT_TEST_TRANSPORT through_ring
#include <devprint/log.hpp>

namespace devprint {
namespace {

using namespace std::chrono_literals;
using test::cpu_warp;
using test::device_printf;

struct rig {
  explicit rig(assembler::duration patience = 10s) : workers(output, patience) {}
  rig(const rig&) = delete;
  rig& operator=(const rig&) = delete;
  // The clock's thread uses the drain, whose helpers use the pipeline.
  ~rig() {
    source->detach();
    while (source.use_count() != 1) std::this_thread::yield();
  }

  template <class... Args>
  void print(const char* format, Args... args) {
    cpu_warp::run(1, {}, [&](unsigned) { device_printf(state, format, args...); });
  }

  // As a writer that a fault stopped before it committed.
  void leave_gap() { cpu_warp::fetch_add(state.head, wire::u64{5} * wire::packet_alignment); }

  std::string caught_up() {
    source->flush();
    return written();
  }

  std::string after_fault() {
    source->deliver_all(launch_state::faulted);
    return written();
  }

  std::string written() {
    const std::lock_guard lock(sink_mutex);
    return text;
  }

  std::mutex sink_mutex;
  std::string text;
  test::function_sink streams{[this](const line_list& lines) {
    const std::lock_guard lock(sink_mutex);
    text += lines.text;
  }};
  pipeline output{streams};
  std::unique_ptr<launch_table> launches = std::make_unique<launch_table>();
  drain workers;
  std::shared_ptr<ring_source> source =
      std::make_shared<ring_source>(workers, *launches, nullptr, 0);
  ring_reader* ring = &source->reader();
  wire::device_state state = ring->initial_state();
};

TEST_CASE("a warp's lanes keep their order, threads and own strings") {
  rig gpu;
  cpu_warp::run(0x80000105, {.first_thread = 32}, [&](unsigned lane) {
    device_printf(gpu.state, "%u %s", lane, &"a string of several words, 32 long"[lane]);
    device_printf(gpu.state, lane == 2 ? "!%c\n" : ".\n", 'x');
  });
  CHECK(gpu.caught_up() ==
        "0 a string of several words, 32 long.\n2 string of several words, 32 long!x\n"
        "8  of several words, 32 long.\n31 ong.\n");
}

TEST_CASE("the headers' calls join printf's, and each lane keeps its values and settings") {
  rig gpu;
  through_ring::state = &gpu.state;
  const std::string text(1000, 'x');
  cpu_warp::run(0x80000003, {.first_thread = 32}, [&](unsigned lane) {
    devprint::print("{:>2} {}", lane, &"a string of several words, 32 long"[lane]);
    device_printf(gpu.state, "|");
    cout << (lane == 1 ? dec : hex) << '\n';
    cout << text.c_str() << 250 + lane << endl;
  });
  CHECK(gpu.caught_up() == " 0 a string of several words, 32 long|\n" + text + "fa\n" +
                               " 1  string of several words, 32 long|\n" + text + "251\n" +
                               "31 ong|\n" + text + "119\n");
}

TEST_CASE("the device drops what the filters do not want") {
  rig gpu;
  through_ring::state = &gpu.state;
  options chosen;
  chosen.threads = {.first = {1}, .last = {2}, .is_linear = 1};
  chosen.level = wire::level::warn;
  gpu.state = gpu.ring->initial_state(chosen);
  std::array<int, 4> results{};
  cpu_warp::run(15, {}, [&](unsigned lane) {
    results[lane] = device_printf(gpu.state, "%u\n", lane);
    log_info("hidden");
    println("{}", 10 * lane);
  });
  CHECK(gpu.caught_up() == "1\n2\n10\n20\n");
  CHECK(results == std::array{1, 1, 1, 1});
}

TEST_CASE("printf returns what CUDA's does") {
  rig gpu;
  std::array<int, 3> results{};
  cpu_warp::run(1, {}, [&](unsigned) {
    results = {device_printf(gpu.state, "%%\n"), device_printf(gpu.state, "%*d %s\n", 1, 2, ""),
               device_printf(gpu.state, nullptr)};
  });
  CHECK(results == std::array{0, 3, -1});
}

TEST_CASE("strings and formats may be longer than a packet, and than the ring") {
  rig gpu;
  gpu.source->attach();
  const size_t packet = size_t{wire::max_payload_words} * wire::word_bytes;
  const std::string text(
      GENERATE_COPY(packet - 17, packet - 16, packet / 2, 3 * packet, size_t{wire::ring_bytes} + 5),
      'x');
  cpu_warp::run(3, {},
                [&](unsigned lane) { device_printf(gpu.state, "%s%u\n", text.c_str(), lane); });
  gpu.print((text + "%d\n").c_str(), 2);
  CHECK((gpu.caught_up() == text + "0\n" + text + "1\n" + text + "2\n"));
}

TEST_CASE("wide fields do not pile up in memory or lose their order") {
  rig gpu;
  std::string expected;
  for (int line = 0; line < 20; ++line) {
    gpu.print("%*d\n", 400000, line % 10);
    expected += std::string(399999, ' ') + std::to_string(line % 10) + "\n";
  }
  CHECK((gpu.caught_up() == expected));
}

TEST_CASE("a blocked sink stalls the writers, and then every line arrives once") {
  constexpr unsigned warps = 6;
  constexpr unsigned lines = 8000;
  const std::string filler(1000, 'x');
  override_options({{"stats", "on"}});
  rig gpu;
  gpu.source->attach();
  {
    std::array<std::jthread, warps> running;
    const std::lock_guard blocked(gpu.sink_mutex);
    for (unsigned warp = 0; warp < warps; ++warp) {
      running[warp] = std::jthread([&, warp] {
        cpu_warp::run(1, {.first_thread = 32 * warp}, [&](unsigned) {
          for (unsigned line = 0; line < lines; ++line) {
            device_printf(gpu.state, "%u %u ", warp, line);
            device_printf(gpu.state, "%s\n", filler.c_str() + line % 100);
          }
        });
      });
    }
    while (cpu_warp::load(gpu.state.head) <= wire::ring_bytes) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(50ms);
    CHECK(cpu_warp::load(gpu.state.head) <
          wire::u64{2} * wire::ring_bytes);  // with the output queue's share
  }
  std::istringstream text(gpu.caught_up());
  std::vector<unsigned> next(warps);
  unsigned warp = 0;
  unsigned line = 0;
  for (std::string rest;
       text >> warp >> line >> rest && line == next.at(warp) && rest == filler.substr(line % 100);)
    ++next[warp];
  CHECK(next == std::vector(warps, lines));
  CHECK(process_local<statistics>().report().find(" 0 stalls") == std::string::npos);
}

TEST_CASE("a waiting writer yields only to lanes of its warp that owe a packet") {
  rig gpu;
  const std::string line(60000, 'x');
  while (gpu.state.head + line.size() < wire::ring_bytes) gpu.print("%s\n", line.c_str());
  const bool in_same_warp = GENERATE(false, true);
  const auto wait_in = [&](unsigned lanes, unsigned first_thread) {
    std::jthread waiting([&gpu, &line, lanes, first_thread] {
      cpu_warp::run(lanes, {.first_thread = first_thread},
                    [&](unsigned) { device_printf(gpu.state, "%s\n", line.c_str()); });
    });
    while ((cpu_warp::peek(gpu.state.debts[first_thread / 32].packets) & lanes) == 0)
      std::this_thread::yield();
    return waiting;
  };
  {
    const std::jthread first = wait_in(1, 0);
    const std::jthread second = wait_in(2, in_same_warp ? 0 : 32);
    cpu_warp::naps = cpu_warp::yielding_naps = 0;
    while (cpu_warp::naps < 100) std::this_thread::sleep_for(1ms);
    CHECK((cpu_warp::yielding_naps != 0) == in_same_warp);
    gpu.source->attach();
  }
  CHECK((gpu.state.debts[0].packets | gpu.state.debts[1].packets) == 0);
  CHECK(gpu.ring->dropped() == 0);
}

TEST_CASE("the writer reads a call only in the way that it is told to") {
  // The addresses that it is given are of nothing.
  constexpr uintptr_t moved = uintptr_t{1} << 62;
  const auto away = [](const void* address) {
    return std::bit_cast<const char*>(std::bit_cast<uintptr_t>(address) ^ moved);
  };
  const auto read = [&]<class T>(const T* address) {
    return *reinterpret_cast<const T*>(away(address));
  };
  const auto arguments = test::pack_arguments(6, 2, away("text"), 7LL, away(L"wide"), 0.5, 'c');
  rig gpu;
  const bool lanes_differ = GENERATE(false, true);
  cpu_warp::run(3, {}, [&](unsigned lane) {
    const char* const format = &" %-*.*s|%03lld %ls %.1f %hhd%%\n"[lanes_differ ? lane : 1];
    detail::write_printf<cpu_warp>(gpu.state, away(format), away(arguments.data()), read);
  });
  const std::string text = "te    |007 wide 0.5 99%\n";
  CHECK(gpu.caught_up() == (lanes_differ ? " " : "") + text + text);
}

TEST_CASE("text arrives with no sync") {
  rig gpu;
  gpu.source->attach();
  gpu.print("a lone open line");
  for (int tries = 0; tries < 5000 && gpu.written().empty(); ++tries)
    std::this_thread::sleep_for(1ms);
  CHECK(gpu.written() == "a lone open line");
}

TEST_CASE("a wait can pass over the rings only while none has text") {
  rig gpu;
  CHECK(ring_memory::are_all_quiet());
  wire::device_state slow = gpu.state;
  cpu_warp::fetch_add(gpu.state.head, wire::packet_bytes(1));
  gpu.print("second\n");
  gpu.source->attach();
  for (int look = 0; look < 30; ++look, std::this_thread::sleep_for(1ms))
    REQUIRE_FALSE(ring_memory::are_all_quiet());
  cpu_warp::run(1, {}, [&](unsigned) { device_printf(slow, "first\n"); });
  for (int tries = 0; tries < 5000 && !ring_memory::are_all_quiet(); ++tries)
    std::this_thread::sleep_for(1ms);
  CHECK(ring_memory::are_all_quiet());
  CHECK(gpu.caught_up() == "first\nsecond\n");
}

TEST_CASE("a packet may have 64 lanes, and its lines keep their call site") {
  rig gpu;
  constexpr wire::u64 format = 0x0A6425;  // "%d\n"
  const wire::packet_header header{.stamp = gpu.state.key,
                                   .launch = 1,
                                   .block = 0,
                                   .lanes = 1 | 1ULL << 63,
                                   .site = 99,
                                   .batch_words = 3,
                                   .format_words = 1,
                                   .first_word = 0,
                                   .first_thread = 64,
                                   .version = wire::version,
                                   .kind = wire::batch_kind::printf_call,
                                   .extent = wire::block_extent(128, 1, 1),
                                   .shape = 0};
  wire::u64* const words = gpu.ring->memory().words;
  std::memcpy(words, &header, sizeof header);
  std::ranges::copy(std::array<wire::u64, 3>{format, 7, 8}, words + wire::header_words);
  std::string found;
  const auto keep = [&](std::string_view text, const origin& from) {
    found += fmt::format("{} {} {}", from.thread, from.site, text);
  };
  test::function_sink other([&](const line_list& lines) { test::for_each_line(lines, keep); },
                            true);
  gpu.output.divert_lines(&other);
  gpu.caught_up();
  gpu.output.divert_lines(nullptr);
  CHECK(found == "64 99 7\n127 99 8\n");
}

TEST_CASE("a sync waits for a running writer that holds an earlier packet") {
  rig gpu;
  wire::device_state slow = gpu.state;
  cpu_warp::fetch_add(gpu.state.head, wire::packet_bytes(1));
  gpu.print("second\n");
  const std::jthread late([&] {
    std::this_thread::sleep_for(30ms);
    cpu_warp::run(1, {}, [&](unsigned) { device_printf(slow, "first\n"); });
  });
  CHECK(gpu.caught_up() == "first\nsecond\n");
}

TEST_CASE("after a fault, uncommitted packets are skipped") {
  rig gpu;
  gpu.print("a\n");
  gpu.leave_gap();
  gpu.print("b\n");
  cpu_warp::fetch_add(gpu.state.head, 1 << 20);
  gpu.print("c\n");
  CHECK(gpu.after_fault() == "a\nb\nc\n");
}

TEST_CASE("after a fault, the page where a full ring meets itself loses nothing") {
  rig gpu;
  gpu.print("%s", std::string(wire::page_bytes / 2, '\n').c_str());
  gpu.caught_up();
  gpu.text.clear();
  gpu.leave_gap();
  gpu.print("old lap\n");
  gpu.state.head = wire::ring_bytes;
  gpu.print("new lap\n");
  CHECK(gpu.after_fault() == "old lap\nnew lap\n");
}

TEST_CASE("a packet with a scribbled header costs only itself") {
  rig gpu;
  gpu.print("a\n");
  gpu.print("b\n");
  gpu.ring->memory().words[GENERATE(3, 5, 6)] = GENERATE(0ULL, ~0ULL << 32);
  CHECK(gpu.caught_up().ends_with("b\n"));
}

TEST_CASE("a packet that is never committed closes the ring, so that no writer hangs") {
  rig gpu(20ms);
  gpu.source->attach();
  gpu.leave_gap();
  const std::string line(60000, 'x');
  constexpr size_t calls = 400;
  for (size_t call = 0; call < calls; ++call) gpu.print("%s\n", line.c_str());
  const size_t delivered = gpu.caught_up().size() / (line.size() + 1);
  CHECK(gpu.ring->dropped() > 0);
  CHECK(delivered + gpu.ring->dropped() == calls);
}

TEST_CASE("a full ring that is wiped is closed, so that no writer hangs") {
  rig gpu;
  const std::string line(60000, 'x');
  while (gpu.state.head + line.size() < wire::ring_bytes) gpu.print("%s\n", line.c_str());
  std::memset(&gpu.ring->memory(), GENERATE(0x00, 0x25, 0xA5), sizeof(wire::ring));
  {
    const std::jthread waiting([&] { gpu.print("%s\n", line.c_str()); });
    std::this_thread::sleep_for(20ms);
    gpu.source->attach();
  }
  while (!gpu.workers.inspect([&] { return gpu.ring->is_closed(); })) std::this_thread::yield();
  CHECK(gpu.ring->dropped() <= 1);
}

TEST_CASE("a limit that a profiler has put back is raised again") {
  rig gpu;
  const std::string line(60000, 'x');
  gpu.print("%s\n", line.c_str());
  gpu.caught_up();
  while (gpu.state.head + line.size() < wire::ring_bytes) cpu_warp::fetch_add(gpu.state.head, 64);
  gpu.ring->memory().limit = wire::ring_bytes;
  gpu.source->attach();
  gpu.print("%s\n", line.c_str());
  CHECK(gpu.ring->dropped() == 0);
}

}  // namespace
}  // namespace devprint
