#include "cli/doctor/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "cli/mapped_file.hpp"
#include "cli/run.hpp"

namespace devprint::doctor {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void become(std::vector<std::string>& command, int out, int err) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [from, to] : {std::pair(out, STDOUT_FILENO), std::pair(err, STDERR_FILENO)}) {
    fcntl(from, F_SETFL, O_APPEND);  // or threads' writes could land on each other
    dup2(from, to);
  }
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& each) { return each.data(); });
  execv(words[0], words.data());
  std::perror(words[0]);
  _exit(cli::cannot_execute);
}

std::optional<int> wait_for(pid_t child, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (cli::checked(waitpid(child, &status, WNOHANG), "cannot wait for a child") == 0) {
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(5ms);
  }
  return status;
}

std::string describe_failure(int status) {
  if (WIFSIGNALED(status))  // NOLINTNEXTLINE(concurrency-mt-unsafe): the doctor has one thread
    return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
  return status != 0 ? fmt::format("exited with status {}", WEXITSTATUS(status)) : "";
}

}  // namespace

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::vector<std::string> child_result::all(std::string_view prefix) const {
  std::vector<std::string> values;
  for (const std::string_view line : split_lines(err)) {
    if (line.starts_with(prefix)) values.emplace_back(line.substr(prefix.size()));
  }
  return values;
}

std::string child_result::first(std::string_view prefix) const {
  const auto values = all(prefix);
  return values.empty() ? "" : values.front();
}

child_result run_child(std::vector<std::string> command, std::chrono::seconds limit) {
  // Files, not pipes: nothing has to read while the child runs, or wait for its own children.
  const cli::descriptor out(memfd_create("stdout", MFD_CLOEXEC), "cannot make a child's stdout");
  const cli::descriptor err(memfd_create("stderr", MFD_CLOEXEC), "cannot make a child's stderr");
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, there would be no status to wait for
  std::fflush(stdout);
  const pid_t child = cli::checked(fork(), "cannot start a child");
  if (child == 0) become(command, out.get(), err.get());

  const auto status = wait_for(child, limit);
  if (!status) {
    kill(child, SIGKILL);
    wait_for(child, 2s);  // one that is stuck in a driver may never go
  }
  return {std::string(cli::mapped_file(out).bytes()), std::string(cli::mapped_file(err).bytes()),
          status ? describe_failure(*status) : fmt::format("did not end in {} s", limit.count()),
          !status};
}

}  // namespace devprint::doctor
