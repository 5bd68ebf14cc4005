// Judges the five promises by what the self-test printed.
#pragma once

#include <array>

#include "cli/doctor/backends.hpp"
#include "cli/doctor/child.hpp"

namespace devprint::doctor {

struct promise {
  explicit promise(const char* called) : name(called) {}

  const char* name;
  std::string broken;           // how, if the test saw that
  const char* limit = nullptr;  // where it is known to end
};

struct verdict {
  std::array<promise, 5> promises;
  std::string weakened_because;  // devprint's own reason, if it said that lines may interleave

  [[nodiscard]] bool is_broken() const;
};

// `run` is of a self-test that came to its end.
verdict judge(const child_result& run, const backend& tested);

}  // namespace devprint::doctor
