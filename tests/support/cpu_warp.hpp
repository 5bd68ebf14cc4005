// Runs the device's ring writer on CPU threads, one for each lane.
#pragma once

#include <devprint/detail/printf_writer.hpp>

#include <array>
#include <atomic>
#include <barrier>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace devprint::test {

struct warp_place {
  wire::u64 launch = 1;
  wire::u64 block = 0;
  wire::u32 first_thread = 0;
  wire::u32 shape = 0;
};

class cpu_warp {
 public:
  using u32 = wire::u32;
  using u64 = wire::u64;

  // Runs body(lane) on each lane of `lanes`, converged.
  template <class Body>
  static void run(u32 lanes, const warp_place& place, Body body) {
    team members{place, lanes, {}, {}, {}};
    const auto run_lane = [&](u32 index) {
      current = &members;
      lane_index = index;
      body(index);
      current = nullptr;
    };
    std::vector<std::jthread> others;
    for (u32 rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1)
      others.emplace_back(run_lane, lowest(rest));
    run_lane(lowest(lanes));
  }

  static u32 lane() { return lane_index; }
  static u64 launch() { return current->place.launch; }
  static u64 block() { return current->place.block; }
  static u32 shape() { return current->place.shape; }
  static u32 first_thread() { return current->place.first_thread; }
  static u32 extent() { return wire::block_extent(1024, 1, 1); }
  static bool is_chosen_by(const wire::device_state& state) {
    const u32 thread = first_thread() + lane();
    return state.blocks.accepts(static_cast<u32>(block()), 0, 0, block()) &&
           state.threads.accepts(thread, 0, 0, thread);
  }
  static u32 slot() { return first_thread() / 32; }
  static u64 moment() { return launch() << 32; }
  static u32 active() { return current->lanes; }
  static u32 count(u32 lanes) { return static_cast<u32>(std::popcount(lanes)); }
  static u32 count64(u64 bits) { return static_cast<u32>(std::popcount(bits)); }
  static u32 lowest(u32 lanes) { return static_cast<u32>(std::countr_zero(lanes)); }

  static void sync(u32 lanes) {
    if (count(lanes) > 1) current->meeting_of(lanes).arrive_and_wait();
  }
  static u32 ballot(u32 lanes, bool vote) {
    const auto votes = exchange(lanes, vote ? 1 : 0);
    u32 result = 0;
    for (u32 index = 0; index < votes.size(); ++index)
      result |= static_cast<u32>(votes[index]) << index;
    return result;
  }
  template <class T>
  static T broadcast(u32 lanes, T value, u32 from) {
    return static_cast<T>(exchange(lanes, value)[from]);
  }

  static bool is_local(const void* /*address*/) { return false; }
  static void fence() {}  // store() releases what the barrier has gathered
  static inline std::atomic<u32> naps = 0;
  static inline std::atomic<u32> yielding_naps = 0;
  static void nap(u32 /*lanes*/, u32 /*nanoseconds*/, bool yields) {
    if (yields) ++yielding_naps;
    ++naps;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  template <class T>
  static void put(T& word, T value) {
    std::atomic_ref(word).store(value, std::memory_order_relaxed);
  }
  static u64 load(u64& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }
  static void store(u64& word, u64 value) {
    std::atomic_ref(word).store(value, std::memory_order_release);
  }
  template <class T>
  static T peek(T& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire);
  }
  static void set_bits(u32& word, u32 bits) { std::atomic_ref(word).fetch_or(bits); }
  static void clear_bits(u32& word, u32 bits) { std::atomic_ref(word).fetch_and(~bits); }
  template <class T>
  static T poll_device(T& word) {
    return peek(word);
  }
  static u64 poll_host(u64& word) { return load(word); }
  static void raise(u64& word, u64 value) {
    for (u64 old = load(word);
         old < value && !std::atomic_ref(word).compare_exchange_weak(old, value);) {
    }
  }
  static u64 fetch_add(u64& word, u64 amount) { return std::atomic_ref(word).fetch_add(amount); }

 private:
  struct team {
    warp_place place;
    u32 lanes;
    std::array<u64, 32> values;
    std::mutex mutex;
    std::map<u32, std::barrier<>> meetings;

    std::barrier<>& meeting_of(u32 some) {
      const std::lock_guard lock(mutex);
      return meetings.try_emplace(some, std::popcount(some)).first->second;
    }
  };

  static std::array<u64, 32> exchange(u32 lanes, u64 value) {
    current->values[lane_index] = value;
    sync(lanes);
    std::array<u64, 32> seen{};
    for (u32 rest = lanes; rest != 0; rest &= rest - 1)
      seen[lowest(rest)] = current->values[lowest(rest)];
    sync(lanes);
    return seen;
  }

  static inline thread_local team* current = nullptr;
  static inline thread_local u32 lane_index = 0;
};

// The buffer that nvcc builds for vprintf.
template <class... Args>
std::vector<wire::u32> pack_arguments(Args... args) {
  std::vector<wire::u32> buffer;
  [[maybe_unused]] const auto add = [&](auto value) {
    constexpr size_t units =
        sizeof value / sizeof(wire::u32);  // NOLINT(bugprone-sizeof-expression)
    buffer.resize((buffer.size() + units - 1) / units * units + units);
    std::memcpy(&buffer[buffer.size() - units], static_cast<const void*>(&value),
                units * sizeof(wire::u32));
  };
  (add(+args), ...);
  return buffer;
}

// printf, on a lane of cpu_warp::run().
template <class... Args>
int device_printf(wire::device_state& state, const char* format, Args... args) {
  return detail::write_printf<cpu_warp>(state, format, pack_arguments(args...).data());
}

}  // namespace devprint::test
