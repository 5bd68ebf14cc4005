// A test program is a set of named scenarios: PROGRAM SCENARIO [ARGUMENT...]
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace scenario {

inline std::map<std::string, std::function<void()>>& all() {
  static std::map<std::string, std::function<void()>> scenarios;
  return scenarios;
}

inline std::vector<std::string>& arguments() {
  static std::vector<std::string> words;
  return words;
}

inline long number(size_t index) { return std::stol(arguments().at(index)); }

// Bypasses stdio, to show what had been written by this point.
inline void mark(const char* label) { dprintf(STDOUT_FILENO, "[%s]\n", label); }

inline void require_zero(long status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s returned %ld\n", call, status);
  _exit(1);
}

inline int run(int count, char** words) {
  const auto chosen = all().find(count > 1 ? words[1] : "");
  if (chosen == all().end()) return 2;
  arguments().assign(words + 2, words + count);
  chosen->second();
  return 0;
}

}  // namespace scenario

#define MUST(call) scenario::require_zero((call), #call)

#define SCENARIO(name)                                                              \
  static void run_##name();                                                         \
  static const bool has_##name = scenario::all().emplace(#name, run_##name).second; \
  static void run_##name()
