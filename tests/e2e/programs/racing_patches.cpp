// Two threads redirect imports that lie in one read-only page, while a third forks children that
// do so too. Prints what the imports then return.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <thread>

#include "hooks/imports.hpp"

namespace {

template <int Result>
int stand_in() {
  return Result;
}

const devprint::elf_image program = devprint::image_at(reinterpret_cast<void*>(stand_in<1>));

void redirect_back_and_forth(std::string_view symbol) {
  program.for_each_import([&](const devprint::import_slot& slot) {
    if (slot.symbol != symbol) return;
    for (int (*const function)() : {stand_in<1>, stand_in<2>})
      devprint::redirect_import(program, slot, reinterpret_cast<void*>(function));
  });
}

bool child_can_redirect() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    redirect_back_and_forth("getpgrp");
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

int main() {
  std::atomic<int> running = 2;
  const auto race = [&](std::string_view symbol) {
    for (int round = 0; round < 30'000; ++round) redirect_back_and_forth(symbol);
    --running;
  };
  const std::array threads = {std::jthread(race, "getppid"), std::jthread(race, "getpgrp")};
  while (running != 0) {
    if (!child_can_redirect()) std::puts("a child hung");
  }
  std::printf("%d %d\n", getppid(), getpgrp());
}
