// Catches the output of ROCm's printf formatter, which the runtime offers no callback for.
#pragma once

#include "assemble/assembler.hpp"

namespace devprint::hip {

// Taps the ROCm libraries that are loaded. Doing so again is harmless.
void tap_formatter();

// Writes the open lines, as after a sync. A printf call that is being formatted completes first.
// `tagged` is what is known of the launches, for the lines that have an origin.
void write_fragments(launch_state tagged);

// The same, by what the launch table knows. A tag does not name its stream, so open lines are known
// to be finished only when all launches are.
void deliver();

}  // namespace devprint::hip
