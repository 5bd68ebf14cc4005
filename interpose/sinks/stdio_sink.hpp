// The sink for the program's stdout and stderr.
#pragma once

#include <cstdio>
#include <string_view>

#include "core/origin.hpp"

namespace devprint {

// Looked up at each use: a program may assign to stdout.
inline FILE* file_of(stream which) { return which == stream::out ? stdout : stderr; }

// Writes the lines that the host has buffered for the stream and then `text`, by write_lines(). A
// line that the host is still building stays in the buffer. It blocks while a pipe is full and
// raises SIGPIPE on a closed one. A failure sets the stream's error indicator. Its buffering mode
// is left alone.
void write_to_stdio(stream which, std::string_view text);

// Writes what the host has buffered for stdout.
void flush_host_output();

// Before a call that may wait for a kernel, and after a stream's callback. What the host has
// printed by then precedes the next device text, as under stock, even if it is half a line.
void note_host_text();

// While a signal handler waits for our text, its thread may hold a stream's lock. Then nothing
// waits for that lock, and flush_host_output() does nothing.
void set_stdio_interrupted(bool interrupted);

}  // namespace devprint
