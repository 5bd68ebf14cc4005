// Ends badly. Every scenario's first argument is a module. Most launch `hangs_in_a_line`, and say
// "ready" on stderr once it has printed.
#include <cuda.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>
#include <utility>

#include "scenario.hpp"

// NOLINTBEGIN(bugprone-signal-handler,concurrency-mt-unsafe): programs do these things
namespace {

using namespace std::chrono_literals;

CUevent done = nullptr;
struct sigaction replaced;

void launch(const char* kernel, unsigned threads) {
  std::ifstream file(scenario::arguments().at(0), std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  MUST(cuInit(0));
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
  MUST(cuModuleLoadData(&module, image.c_str()));
  MUST(cuModuleGetFunction(&function, module, kernel));
  MUST(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr, nullptr, nullptr));
}

void launch_hang() { launch("hangs_in_a_line", 96); }

void say_ready() {
  std::this_thread::sleep_for(500ms);
  dprintf(STDERR_FILENO, "ready\n");
}

// Waits for the kernel, while another thread says "ready" and runs `then`.
void wait(void (*then)() = [] {}) {
  std::thread([then] {
    say_ready();
    then();
  }).detach();
  cuCtxSynchronize();
}

thread_local void (*with_next_lock)() = nullptr;

// Says "ready" and awaits a signal with one of devprint's locks held, if a query takes any.
void wait_with_lock() {
  CUcontext context = nullptr;
  MUST(cuEventCreate(&done, 0));
  MUST(cuCtxGetCurrent(&context));
  MUST(cuCtxRecordEvent(context, done));
  with_next_lock = [] {
    say_ready();
    usleep(1'000'000);  // which a signal cuts short
  };
  cuEventQuery(done);
  if (with_next_lock != nullptr) std::exchange(with_next_lock, nullptr)();
  cuCtxSynchronize();
}

void handle(int number, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  sigaction(number, &action, &replaced);
}

void raise_again(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

void fault() { *static_cast<volatile char*>(page) = 1; }

// Says on stderr all that a program can read of the actions.
void describe_actions() {
  for (int number = 1; number < 32; ++number) {
    struct sigaction seen{};
    sigaction(number, nullptr, &seen);
    unsigned long mask = 0;
    std::memcpy(&mask, &seen.sa_mask, sizeof mask);
    dprintf(STDERR_FILENO, "%d: default %d, own %d, flags %x, mask %lx\n", number,
            seen.sa_handler == SIG_DFL ? 1 : 0, seen.sa_handler == raise_again ? 1 : 0,
            seen.sa_flags, mask);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static std::atomic<int (*)(pthread_mutex_t*)> real;  // a guarded static could take a lock
  if (real == nullptr)
    real = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  const int result = real.load()(mutex);
  if (Dl_info caller{}; with_next_lock != nullptr &&
                        dladdr(__builtin_return_address(0), &caller) != 0 &&
                        std::strstr(caller.dli_fname, "libdevprint") != nullptr)
    std::exchange(with_next_lock, nullptr)();
  return result;
}

SCENARIO(waits) {
  launch_hang();
  wait();
}

SCENARIO(holds_our_lock) {
  launch_hang();
  wait_with_lock();
}

SCENARIO(holds_stdout) {
  launch_hang();
  wait([] {
    flockfile(stdout);
    raise(SIGTERM);
  });
}

// malloc_stats() writes to stderr under the lock of the main thread's arena.
SCENARIO(holds_malloc) {
  launch_hang();
  say_ready();
  cookie_io_functions_t functions{};
  functions.write = [](void*, const char*, size_t) -> ssize_t { return raise(SIGTERM); };
  stderr = fopencookie(nullptr, "w", functions);
  setvbuf(stderr, nullptr, _IONBF, 0);
  malloc_stats();
}

SCENARIO(suspended) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  launch_hang();
  say_ready();
  sigemptyset(&signals);
  sigsuspend(&signals);
  _exit(1);
}

SCENARIO(aborts) {
  launch_hang();
  wait(abort);
}

SCENARIO(faults) {
  launch_hang();
  wait(fault);
}

SCENARIO(reports_fault) {
  signal(SIGSEGV, [](int) { _exit(5); });
  run_faults();
}

SCENARIO(gives_up_on_fault) {
  handle(SIGSEGV, [](int number, siginfo_t*, void*) { signal(number, SIG_DFL); });
  run_faults();
}

SCENARIO(repairs_fault) {
  signal(SIGSEGV, [](int) { mprotect(page, 1, PROT_WRITE); });
  launch_hang();
  wait([] {
    fault();
    scenario::mark("repaired");
    raise(SIGTERM);
  });
}

SCENARIO(handler_quits) {
  // The signal must still seem to come from its sender.
  handle(SIGTERM, [](int, siginfo_t* details, void*) {
    _exit(details->si_code == SI_USER && details->si_pid == getppid() ? 5 : 1);
  });
  run_holds_our_lock();
}

SCENARIO(handler_exits) {
  signal(SIGTERM, [](int) { exit(5); });
  run_waits();
}

SCENARIO(handler_raises) {
  signal(SIGTERM, raise_again);
  run_waits();
}

SCENARIO(one_shot_handler) {
  sysv_signal(SIGTERM, [](int number) { raise(number); });
  run_waits();
}

SCENARIO(later_handler_restores) {
  launch_hang();
  handle(SIGTERM, [](int number, siginfo_t*, void*) {
    sigaction(number, &replaced, nullptr);
    raise(number);
  });
  wait();
}

SCENARIO(later_handler_chains) {
  launch_hang();
  handle(SIGTERM, [](int number, siginfo_t*, void*) {
    if (replaced.sa_handler != SIG_DFL) replaced.sa_handler(number);
    _exit(5);
  });
  wait();
}

SCENARIO(later_handler_defers) {
  launch_hang();
  handle(SIGTERM, [](int number, siginfo_t*, void*) {
    replaced.sa_handler == SIG_DFL ? raise_again(number) : replaced.sa_handler(number);
  });
  wait();
}

SCENARIO(later_handler_only_over_default) {
  launch_hang();
  if (const auto old = signal(SIGTERM, [](int) { _Exit(5); }); old != SIG_DFL) signal(SIGTERM, old);
  wait();
}

SCENARIO(later_handler_raises) {
  launch_hang();
  signal(SIGUSR1, raise_again);
  wait();
}

SCENARIO(later_handler_quits_quickly) {
  launch_hang();
  signal(SIGALRM, [](int) { quick_exit(5); });
  wait();
}

SCENARIO(later_one_shot_handler_of_fault) {
  launch_hang();
  sysv_signal(SIGSEGV, [](int) {});
  wait(fault);
}

SCENARIO(later_handler_of_abort_returns) {
  launch_hang();
  signal(SIGABRT, [](int) {});
  wait(abort);
}

SCENARIO(reports_fault_in_detail) {
  handle(SIGSEGV, [](int, siginfo_t*, void*) { _exit(5); });
  run_faults();
}

SCENARIO(quits) {
  launch_hang();
  wait([] { _exit(5); });
}

SCENARIO(reads_actions) {
  signal(SIGINT, raise_again);
  sysv_signal(SIGUSR2, SIG_DFL);
  launch_hang();
  wait([] {
    describe_actions();
    signal(SIGHUP, SIG_DFL);
    signal(SIGABRT, raise_again);
    sysv_signal(SIGALRM, raise_again);
    sysv_signal(SIGUSR1, [](int) {});
    raise(SIGUSR1);
    describe_actions();
    if (fork() == 0) {
      signal(SIGINT, SIG_DFL);
      describe_actions();
      _exit(0);
    }
    waitpid(-1, nullptr, 0);
    // NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-*fork): Python's subprocess does this
    if (vfork() == 0) {
      signal(SIGINT, SIG_DFL);
      signal(SIGTERM, raise_again);
      _exit(0);
    }
    // NOLINTEND(bugprone-unsafe-functions,clang-analyzer-*fork)
    describe_actions();
    raise(SIGTERM);
  });
}

SCENARIO(ignores_and_blocks) {
  signal(SIGHUP, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  launch_hang();
  say_ready();
  kill(getpid(), SIGHUP);
  kill(getpid(), SIGINT);
  std::this_thread::sleep_for(100ms);
  int number = 0;
  sigwait(&signals, &number);
  dprintf(STDERR_FILENO, "%d\n", number);
  raise(SIGTERM);
}

SCENARIO(child_dies) {
  launch_hang();
  wait([] {
    if (fork() == 0) abort();
    int status = 0;
    waitpid(-1, &status, 0);
    dprintf(STDERR_FILENO, "%d\n", WTERMSIG(status));
    raise(SIGTERM);
  });
}

// Uses the driver from an exit handler, as cudart does.
SCENARIO(exits_with_our_lock) {
  signal(SIGALRM, [](int) { exit(5); });
  launch_hang();
  atexit([] { cuEventQuery(done); });
  wait_with_lock();
}

SCENARIO(checks_stdout) {
  signal(SIGPIPE, SIG_IGN);
  launch("pieces", 2);
  MUST(cuCtxSynchronize());
  exit(fflush(stdout) != 0 || ferror(stdout) != 0 ? 1 : 0);
}

// Prints the signals that have handlers, and the number of devprint's threads.
SCENARIO(footprint) {
  launch("pieces", 2);
  MUST(cuCtxSynchronize());
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("SigCgt:"))  // libc has its own above these
      printf("%lx ", std::stoul(line.substr(7), nullptr, 16) & 0x7fffffff);
  }
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name.starts_with("devprint")) printf("%s ", name.c_str());
  }
}
// NOLINTEND(bugprone-signal-handler,concurrency-mt-unsafe)

int main(int count, char** words) { return scenario::run(count, words); }
