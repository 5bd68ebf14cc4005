// The functions of libc that the preload exports, as they decide how a process ends.
#pragma once

#include <array>
#include <string_view>

namespace devprint {

struct core_api;

inline constexpr auto ending_functions =
    std::to_array<std::string_view>({"sigaction", "signal", "bsd_signal", "ssignal", "sysv_signal",
                                     "__sysv_signal", "_exit", "_Exit"});

// In the preload. Until this is called, they pass straight through.
void send_endings_to(const core_api& core);

}  // namespace devprint
