// Catches the output of ROCm's printf formatter, which the runtime offers no callback for.
#pragma once

#include "output/assembler.hpp"
#include "output/host_order.hpp"

namespace devprint::hip {

// Taps the ROCm libraries that are loaded. Doing so again is harmless.
void tap_formatter();

// Hides the core's. Nothing tells which launches print, so it is the first text that has fatal
// signals watched.
inline void before_launch() { follow_host_text(); }

// Writes the open lines, as after a sync. A printf call that is being formatted completes first.
// `tagged` is what is known of the launches, for the lines that have an origin.
void write_fragments(launch_state tagged);

}  // namespace devprint::hip
