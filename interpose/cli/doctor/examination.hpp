// Runs the doctor's checks, and prints each finding as it comes.
#pragma once

#include <chrono>

namespace devprint::doctor {

// `limit` is for each child process. Returns the number of problems.
size_t examine(std::chrono::seconds limit);

}  // namespace devprint::doctor
