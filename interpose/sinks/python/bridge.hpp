// Connects the router to Python's sys.stdout and sys.stderr, through _devprint_bridge.py.
//
// These take the GIL only if Python itself called down to this thread. On any other, the holder
// could be waiting for us.
#pragma once

namespace devprint::python {

// Flushes Python's streams, and diverts the text of any that is not the process's own file.
void follow_streams();

// Writes the text that is waiting in the router.
void deliver();

bool holds_gil();

}  // namespace devprint::python
