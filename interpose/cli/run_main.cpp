// devprint-run: a short cut to what `devprint run` does in the usual case, which is no option, no
// other preload and an ordinary path. Anything else, and any failure, is left to `devprint run`.
//
// It links no libc, whose start-up alone takes over half as long as all of /bin/true.
#include <sys/syscall.h>

#include <cerrno>
#include <climits>

#include "cli/run.hpp"

namespace {

template <class A, class B = long, class C = long>
long system_call(long number, A first, B second = 0L, C third = 0L) {
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third)
               : "rcx", "r11", "memory");
  return number;
}

size_t length_of(const char* text, char end = '\0') {
  size_t size = 0;
  while (text[size] != '\0' && text[size] != end) ++size;
  return size;
}

bool contains(const char* text, char wanted) { return text[length_of(text, wanted)] != '\0'; }

// For static storage, which is zero. One that has overflowed is too long to name a file.
struct path {
  char text[2 * PATH_MAX];
  size_t size;

  path& add(const char* more, char end = '\0') {
    for (; *more != '\0' && *more != end && size + 1 < sizeof text; ++more) text[size++] = *more;
    text[size] = '\0';
    return *this;
  }
  path& up() {
    while (size != 0 && text[size] != '/') --size;
    return add("");
  }
};

// `name` ends with '='.
const char* value_of(const char* name, char** environment) {
  for (; *environment != nullptr; ++environment) {
    size_t at = 0;
    while (name[at] != '\0' && name[at] == (*environment)[at]) ++at;
    if (name[at] == '\0') return *environment + at;
  }
  return nullptr;
}

// As execvp, up to the first thing that is out of the ordinary.
void execute(char** command, const char** environment, const char* folders) {
  if (contains(command[0], '/')) {
    system_call(SYS_execve, command[0], command, environment);
    return;
  }
  static path file;
  while (folders != nullptr && length_of(folders, ':') != 0) {
    file.size = 0;
    file.add(folders, ':').add("/").add(command[0]);
    if (system_call(SYS_execve, file.text, command, environment) != -ENOENT) return;
    folders = contains(folders, ':') ? folders + length_of(folders, ':') + 1 : nullptr;
  }
}

void try_short_cut(const char* bin, char** command, char** environment) {
  constexpr char preload_name[] = "LD_PRELOAD=";
  constexpr char asan_name[] = "ASAN_OPTIONS=";
  static path preload;
  static path asan;
  preload.add(preload_name).add(bin).up().add("/lib/" DEVPRINT_LIBRARY);
  asan.add(asan_name).add(devprint::cli::asan_option);
  const char* const library = preload.text + length_of(preload_name);
  if (value_of(preload_name, environment) != nullptr ||
      value_of(asan_name, environment) != nullptr || contains(library, ' ') ||
      contains(library, ':') || contains(library, ';') || system_call(SYS_access, library) != 0) {
    return;
  }
  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  const auto longer = static_cast<const char**>(__builtin_alloca((count + 3) * sizeof(char*)));
  for (size_t at = 0; at < count; ++at) longer[at] = environment[at];
  longer[count] = preload.text;
  longer[count + 1] = asan.text;
  longer[count + 2] = nullptr;
  execute(command, longer, value_of("PATH=", environment));
}

}  // namespace

// `stack` is as the kernel leaves it: the count of arguments, then they and the environment, each
// ended by a null.
extern "C" [[gnu::used]] void devprint_start(char** stack) {
  char** const arguments = stack + 1;
  char** const environment = arguments + reinterpret_cast<size_t>(stack[0]) + 1;
  static path bin;
  const long size = system_call(SYS_readlink, "/proc/self/exe", bin.text, long{PATH_MAX});
  if (size > 0 && arguments[0] != nullptr) {
    bin.size = static_cast<size_t>(size);
    bin.up();
    if (devprint::cli::is_program(arguments[1]))
      try_short_cut(bin.text, arguments + 1, environment);
    // The count's slot makes room for one more argument.
    stack[0] = bin.add("/devprint").text;
    stack[1] = const_cast<char*>("run");
    system_call(SYS_execve, stack[0], stack, environment);
  }
  const char* const message = "devprint: cannot run the devprint command beside devprint-run\n";
  system_call(SYS_write, 2L, message, length_of(message));
  system_call(SYS_exit, long{devprint::cli::usage_error});
}

asm(".pushsection .text\n"
    ".globl _start\n"
    "_start: mov %rsp, %rdi\n"
    "call devprint_start\n"
    ".popsection");
