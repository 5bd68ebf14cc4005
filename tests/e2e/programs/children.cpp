// Starts children in every way, while other threads are inside dlsym. Prints their statuses.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <thread>

namespace {

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

void look_up(const std::stop_token& stop) {
  while (!stop.stop_requested() && dlsym(RTLD_NEXT, "getpid") != nullptr) {
  }
}

}  // namespace

int main() {
  const std::array threads = {std::jthread(look_up), std::jthread(look_up)};
  const std::array<const char*, 4> words = {"/bin/sh", "-c", "exit 3", nullptr};
  auto* const command = const_cast<char* const*>(words.data());
  for (int round = 0; round < 20; ++round) {
    const pid_t looker = fork();
    if (looker == 0) _exit(dlsym(RTLD_DEFAULT, "cuLaunchKernel") == nullptr ? 1 : 2);

    // NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
    const pid_t shell = vfork();
    if (shell == 0) {
      execv(command[0], command);
      _exit(127);
    }

    pid_t spawned = 0;
    posix_spawn(&spawned, command[0], nullptr, nullptr, command, environ);
    std::printf("%d %d %d\n", status_of(looker), status_of(shell), status_of(spawned));
  }
}
