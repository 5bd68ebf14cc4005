// rocm_flood LINES LISTENERS [host]: floods stdout through ROCm's formatter. With "host", another
// thread syncs and calls puts all the while. Reports the seconds taken on stderr.
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

#include "hip/rocm_driver.hpp"

int main(int count, char** words) {
  if (count < 3 || !rocm_is_known()) return 2;
  rocm_sync();  // starts the runtime
  const std::jthread host([&](const std::stop_token& stop) {
    for (int line = 0; count > 3 && !stop.stop_requested(); ++line) {
      if (line % 16 == 0) rocm_sync();
      std::puts("host line");
      std::this_thread::yield();
    }
  });
  const auto began = std::chrono::steady_clock::now();
  rocm_flood("text", std::stoi(words[1]), std::stoi(words[2]));
  std::fflush(stdout);
  std::fprintf(stderr, "%f\n",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
}
