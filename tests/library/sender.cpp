// The headers under a plain C++ compiler, for c_api.c and for Python.
#include <sys/wait.h>
#include <unistd.h>

#include <devprint/channel.hpp>
#include <devprint/print.hpp>
#include <future>
#include <numeric>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
extern "C" {

void send_values(int first, int count) {
  for (int value = first; value < first + count; ++value)
    devprint::channel<int>("numbers").send(value);
}

// The callback ends its own subscription, in the middle of a batch and of a fork.
int take_three_values() {
  send_values(1, 10);
  std::promise<void> forked;
  std::promise<int> total;
  std::optional<devprint::subscription> subscribed;
  subscribed.emplace(devprint::channel<int>("numbers").subscribe(
      [&, taken = std::vector<int>(), ready = forked.get_future().share()](int value) mutable {
        ready.wait();
        taken.push_back(value);
        if (value == 3) subscribed.reset();
        if (value >= 3) total.set_value(std::accumulate(taken.begin(), taken.end(), 0));
      }));
  if (fork() == 0) {
    subscribed.reset();
    _exit(0);
  }
  wait(nullptr);
  forked.set_value();
  return total.get_future().get();
}

void print_line(const char* text) { devprint::println("{}", text); }
}
#pragma GCC visibility pop
