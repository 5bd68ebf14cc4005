#include "core/polling_clock.hpp"

#include <algorithm>
#include <utility>

#include "support/notice.hpp"
#include "support/signal_mask.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;
using duration = polling_clock::duration;

constexpr duration shortest_nap = 100us;
constexpr duration alert_nap = 1ms;
constexpr duration holding_nap = 5ms;
constexpr duration dozing_nap = 20ms;
constexpr duration doze_after = 100ms;
// A longer round was spent blocked on a sink, and that time is not held against open lines.
constexpr duration longest_round = 50ms;

}  // namespace

void polling_clock::rouse() {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) {
    const signals_blocked mask;
    thread_ = std::jthread(std::bind_front(&polling_clock::run, this));
  }
  is_wanted_ = true;  // it may have looked and dozed off again since wake() set this
  is_dozing_ = false;
  roused_.notify_one();
}

void polling_clock::run(const std::stop_token& stop) {
  using std::chrono::steady_clock;
  pthread_setname_np(pthread_self(), "devprint");
  duration nap = shortest_nap;
  duration quiet_for{};
  for (auto before = steady_clock::now(); !stop.stop_requested();) {
    const auto now = steady_clock::now();
    const duration elapsed = std::min(
        std::chrono::duration_cast<duration>(now - std::exchange(before, now)), longest_round);
    const bool was_wanted = is_wanted_.exchange(false);
    outcome found{activity::quiet, true};
    guarded([&] { found = round_(elapsed); });

    const bool had_text = found.sources >= activity::text;
    quiet_for = had_text || was_wanted ? duration{} : quiet_for + elapsed;
    nap = had_text ? shortest_nap : std::min(2 * nap, alert_nap);
    if (quiet_for < doze_after) {
      std::this_thread::sleep_for(nap);
      continue;
    }
    std::unique_lock lock(mutex_);
    is_dozing_ = true;  // before the next read, so that either it or wake() sees the other's flag
    const auto is_wanted = [&] { return is_wanted_.load(); };
    if (found.sources == activity::asleep && !found.holds_text) {
      roused_.wait(lock, stop, is_wanted);
    } else {
      roused_.wait_for(lock, stop, found.holds_text ? holding_nap : dozing_nap, is_wanted);
    }
    is_dozing_ = false;
    // What woke it has only just arrived.
    if (is_wanted()) before = steady_clock::now();
  }
}

}  // namespace devprint
