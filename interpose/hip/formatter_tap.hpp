// Catches the output of ROCm's printf formatter, which the runtime offers no callback for.
#pragma once

namespace devprint::hip {

// Taps the ROCm libraries that are loaded. Doing so again is harmless.
void tap_formatter();

// Writes the open lines, as after a sync. A printf call that is being formatted completes first.
void write_fragments();

}  // namespace devprint::hip
