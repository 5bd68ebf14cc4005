#include "cli/doctor/examination.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/doctor/probe.hpp"
#include "cli/doctor/verdict.hpp"
#include "cli/paragraph.hpp"
#include "cli/run.hpp"
#include "cli/tools.hpp"
#include "options/environment.hpp"
#include "support/notice.hpp"

namespace devprint::doctor {
namespace {

constexpr const char* report_it = "report this output to devprint's maintainers";

// Levels of indentation.
enum depth : uint8_t { top, of_backend, of_device, of_variant };

void say(depth level, std::string_view label, std::string_view text) {
  fmt::print("{}", cli::paragraph(std::string(2 * size_t{level}, ' ').append(label), text));
}

// "prompt, whole: yes", and a line for each promise of which there is more to say.
void say_promises(const verdict& found) {
  std::vector<std::string_view> kept;
  for (const promise& each : found.promises) {
    if (each.broken.empty() && each.limit == nullptr) kept.emplace_back(each.name);
  }
  if (!kept.empty()) say(of_variant, "", fmt::format("{}: yes", fmt::join(kept, ", ")));
  for (const promise& each : found.promises) {
    const std::string label = fmt::format("{}: ", each.name);
    if (!each.broken.empty()) {
      say(of_variant, label, "NO: " + each.broken);
    } else if (each.limit != nullptr) {
      say(of_variant, label, each.limit);
    }
  }
}

// The last few lines of a child's stderr that are not facts.
void say_messages(depth level, const child_result& run) {
  auto lines = split_lines(run.err);
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.front() == '@'; });
  for (size_t at = lines.size() - std::min<size_t>(lines.size(), 5); at < lines.size(); ++at)
    say(level, "stderr: ", lines[at]);
}

std::string failure_of(const child_result& run) {
  const std::string error = run.first(fact::error);
  return error.empty() && !run.failure.empty() ? "the test " + run.failure : error;
}

class examination {
 public:
  explicit examination(std::chrono::seconds limit) : limit_(limit) {}

  size_t run() {
    say(top, "", fmt::format("{}, in {}", cli::version, cli::beside_executable("../../")));
    check_environment();
    if (check_installation()) {
      for (const backend& each : backends()) check_backend(each);
      fmt::print("\n");
      if (devices_ == 0 && problems_ == 0)
        problem(top, "there is no device to test", "install a GPU's driver, or PoCL for the CPU");
    }
    fmt::print("{} tested; {} found.\n", counted(devices_, "device"),
               problems_ == 0 ? "no problem" : counted(problems_, "problem"));
    return problems_;
  }

 private:
  using words = std::vector<std::string>;

  void problem(depth level, std::string_view what, std::string_view fix) {
    ++problems_;
    say(level, "PROBLEM: ", what);
    say(level, "fix: ", fix);
  }

  // The self-test's text is known only for the defaults, so the children get no options.
  // NOLINTBEGIN(concurrency-mt-unsafe): the doctor has one thread
  void check_environment() {
    const options chosen = read_environment([&](const option& each, std::string_view value,
                                                const std::optional<std::string>& wrong) {
      const std::string variable = each.variable();
      if (wrong) {
        problem(top, fmt::format("{}: {}", variable, *wrong), "correct it, or unset it");
      } else {
        say(top, "note: ", fmt::format("{}={} is set; the tests run without it", variable, value));
      }
      unsetenv(variable.c_str());
    });
    grafts_always_ = chosen.graft == graft_mode::always;
  }

  bool check_installation() {
    const child_result preloaded = run_child({launcher_, self_, "--version"}, limit_);
    if (!preloaded.failure.empty()) {
      say_messages(top, preloaded);
      problem(top, "devprint-run " + preloaded.failure,
              "install devprint again, and move its folders only together");
      return false;
    }
    if (dlopen(cli::beside_executable(DEVPRINT_CORE).c_str(), RTLD_NOW) == nullptr) {
      problem(top, fmt::format("devprint's core does not load: {}", dlerror()),
              "install the library that this names, or install devprint again");
      return false;
    }
    return true;
  }
  // NOLINTEND(concurrency-mt-unsafe)

  [[nodiscard]] child_result run_probe(words command, const words& task) const {
    command.insert(command.end(), {self_, std::string(probe_flag)});
    command.insert(command.end(), task.begin(), task.end());
    return run_child(std::move(command), limit_);
  }

  // Unless the probe knows the fix, the same task without devprint shows whose fault it is.
  void report_failure(depth level, const child_result& run, const words& task) {
    std::string fix = run.first(fact::fix);
    if (fix.empty()) {
      fix = run_probe({}, task).failure.empty()
                ? fmt::format("it works without devprint: {}", report_it)
                : "it fails without devprint too: repair or remove this runtime or its driver";
    }
    if (run.timed_out) fix += "; on a busy machine, raise --timeout";
    say_messages(level, run);
    problem(level, failure_of(run), fix);
  }

  void check_backend(const backend& tested) {
    fmt::print("\n");
    say(top, fmt::format("{}: ", tested.name), tested.status);
    const child_result listing = run_probe({launcher_}, {tested.name});
    const std::string path = listing.first(fact::runtime);
    const std::string version = listing.first(fact::version);
    if (!path.empty()) say(of_backend, "runtime: ", version.empty() ? path : path + ", " + version);
    if (!listing.failure.empty()) return report_failure(of_backend, listing, {tested.name});
    if (path.empty()) return say(of_backend, "runtime: ", "none found");
    if (tested.prober == nullptr) {
      return problem(of_backend, "this runtime's programs print as they do without devprint",
                     "run scripts/setup, and build devprint again");
    }
    for (const std::string& note : listing.all(fact::note)) say(of_backend, "note: ", note);
    const words names = listing.all(fact::device);
    if (names.empty()) say(of_backend, "no device: ", tested.no_device);
    for (size_t device = 0; device < names.size(); ++device, ++devices_) {
      say(of_backend, fmt::format("device {}: ", device), names[device]);
      bool weakened = false;
      for (const variant& each : tested.variants) {
        say(of_device, "", each.title);
        const words task = {tested.name, std::to_string(device), each.code};
        if (each.forces_graft) {
          try_graft(tested, task, weakened);
        } else {
          weakened = test(tested, task, each.remedy);
        }
      }
    }
  }

  static bool skipped(const child_result& run) {
    const std::string reason = run.first(fact::untestable);
    if (!reason.empty()) say(of_variant, "not tested: ", reason);
    return !reason.empty();
  }

  // Returns whether devprint said that it could not keep its promises.
  bool test(const backend& tested, const words& task, const char* remedy) {
    const child_result run = run_probe({launcher_}, task);
    if (skipped(run)) return false;
    if (!run.failure.empty()) {
      report_failure(of_variant, run, task);
      return false;
    }
    const verdict found = judge(run, tested);
    say_promises(found);
    if (found.is_broken()) {
      say_messages(of_variant, run);
      problem(of_variant, "a promise was broken", report_it);
    }
    if (found.weakened_because.empty()) return false;
    say(of_variant, "because: ", found.weakened_because);
    say(of_variant, "advice: ", remedy);
    return true;
  }

  // A failure here is a problem only for those who have asked for `--graft always`.
  void try_graft(const backend& tested, const words& task, bool off_by_default) {
    const child_result run = run_probe({launcher_, "--graft", "always"}, task);
    if (skipped(run)) return;
    std::string failure = failure_of(run);
    if (failure.empty()) {
      const verdict found = judge(run, tested);
      say_promises(found);
      failure = found.is_broken() ? "a promise was broken" : found.weakened_because;
    }
    say(of_variant, "--graft always ", failure.empty() ? "passed" : "failed: " + failure);
    if (failure.empty() && off_by_default && !grafts_always_) {
      problem(of_variant, "printf is not grafted on this GPU by default, though it can be",
              "export DEVPRINT_GRAFT=always, or use devprint-run --graft always");
    }
    if (!failure.empty() && grafts_always_)
      problem(of_variant, "DEVPRINT_GRAFT is always, which fails on this GPU", "unset it");
  }

  std::chrono::seconds limit_;
  std::string self_ = cli::this_executable();
  std::string launcher_ = cli::beside_executable("../../bin/devprint-run");
  bool grafts_always_ = false;
  size_t devices_ = 0;
  size_t problems_ = 0;
};

}  // namespace

size_t examine(std::chrono::seconds limit) { return examination(limit).run(); }

}  // namespace devprint::doctor
