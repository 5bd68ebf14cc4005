// The headers under a plain C++ compiler, for c_api.c and for Python.
#include <devprint/channel.hpp>
#include <devprint/print.hpp>

#pragma GCC visibility push(default)
extern "C" {

void send_values(int first, int count) {
  for (int value = first; value < first + count; ++value)
    devprint::channel<int>("numbers").send(value);
}

void print_line(const char* text) { devprint::println("{}", text); }
}
#pragma GCC visibility pop
