// The sink for the program's stdout and stderr.
#pragma once

#include <cstdio>
#include <string_view>

#include "core/record.hpp"

namespace devprint {

// Looked up at each use: a program may assign to stdout.
inline FILE* file_of(stream which) { return which == stream::out ? stdout : stderr; }

// Writes what the host has buffered for the stream and then `text`, by write_lines(). It blocks
// while a pipe is full and raises SIGPIPE on a closed one. A failure sets the stream's error
// indicator. Its buffering mode is left alone.
void write_to_stdio(stream which, std::string_view text);

// Writes what the host has buffered for stdout.
void flush_host_output();

// While a signal handler waits for our text, its thread may hold a stream's lock. Then nothing
// waits for that lock, and flush_host_output() does nothing.
void set_stdio_interrupted(bool interrupted);

}  // namespace devprint
