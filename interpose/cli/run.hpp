// `devprint run`: replaces this process with a program that has devprint preloaded.
#pragma once

#include <string>

namespace devprint::cli {

// The statuses of env(1), which programs seldom use themselves.
constexpr int usage_error = 125;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

void set_variable(const std::string& name, const std::string& value);

// `command` ends with a null. Returns only if the program cannot be started.
int run(char** command);

}  // namespace devprint::cli
