// `devprint run`: replaces this process with a program that has devprint preloaded.
#pragma once

#include <string>
#include <string_view>

namespace devprint::cli {

// The statuses of env(1), which programs seldom use themselves.
constexpr int usage_error = 125;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

void set_variable(const std::string& name, const std::string& value);

std::string this_executable();

// The full path of a file, given relative to this executable's folder. Any "../" comes first.
std::string beside_executable(std::string_view relative);

// `command` ends with a null. Returns only if the program cannot be started.
int run(char** command);

// Replaces this process with another of devprint's executables, or throws.
[[noreturn]] void hand_over(std::string_view relative, char** arguments);

// Calls `main`, and turns an exception into a message and usage_error.
int report_errors(int (*main)(int, char**), int count, char** arguments);

}  // namespace devprint::cli
