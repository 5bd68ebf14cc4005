#include "cli/doctor/probe.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstring>

#include "cli/descriptor.hpp"
#include "cli/doctor/backends.hpp"

namespace devprint::doctor {
namespace {

// Around stdio, so that it shows what had been written by now, and flushes nothing.
void mark(const char* text) {
  cli::checked(write(STDOUT_FILENO, text, std::strlen(text)), "cannot write");
}

void self_test(const loaded_kernel& kernel, unsigned flood_lines) {
  std::fflush(stdout);
  mark(start_mark);
  std::fputs(host_line, stdout);
  for (const int flood : {0, 1}) {
    std::vector<int> results(flood != 0 ? flood_lines : block_size);
    kernel.launch_and_wait(flood, static_cast<unsigned>(results.size()));
    mark(waited_mark);
    kernel.read_results(results);
    int id = 0;
    if (!std::ranges::all_of(results, [&](int each) { return each == 3 * id++ + flood; }))
      tell(fact::wrong_results, "the kernel computed wrong results");
  }
}

void act(std::span<char*> words) {
  const auto chosen = std::ranges::find_if(backends(), [&](const backend& each) {
    return !words.empty() && std::string_view(words[0]) == each.name;
  });
  if (chosen == backends().end()) throw std::runtime_error("there is no such backend");
  const library runtime(chosen->libraries);
  if (!runtime) return;
  tell(fact::runtime, runtime.path());
  if (chosen->prober == nullptr) return;
  if (words.size() < 3) return chosen->prober->list(runtime);
  const loaded_kernel kernel =
      chosen->prober->load(runtime, std::stoi(words[1]), words[2], chosen->flood_lines);
  if (kernel.launch_and_wait) self_test(kernel, chosen->flood_lines);
}

}  // namespace

void tell(std::string_view key, std::string value) {
  std::ranges::replace(value, '\n', ' ');
  fmt::print(stderr, "\n{}{}\n", key, value);  // a runtime may have left a line open
}

library::library(std::span<const std::string> paths) {
  for (const std::string& each : paths) {
    handle_ = dlopen(each.c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
    if (!reason.starts_with(each + ": cannot open shared object file: No such file")) {
      tell(fact::fix, "repair that installation, or add what it lacks to LD_LIBRARY_PATH");
      throw std::runtime_error(fmt::format("{} does not load: {}", each, reason));
    }
  }
}

std::string library::path() const {
  link_map* object = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  return object->l_name;
}

void* library::find(const char* symbol) const {
  void* const found = dlsym(handle_, symbol);
  if (found == nullptr) throw std::runtime_error(fmt::format("{} has no {}", path(), symbol));
  return found;
}

int run_probe(std::span<char*> words) {
  try {
    act(words);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    tell(fact::error, error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace devprint::doctor
