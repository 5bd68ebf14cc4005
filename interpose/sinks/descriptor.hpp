// Writes to a file descriptor that other processes may be writing to as well.
#pragma once

#include <string_view>

namespace devprint {

bool is_writable(int descriptor, int timeout_ms);

// Blocks until all is written. On a pipe or a socket, no other writer can get inside a line of up
// to PIPE_BUF bytes. Returns how much was written; if that is not all, errno says why.
size_t write_lines(int descriptor, std::string_view text);

}  // namespace devprint
