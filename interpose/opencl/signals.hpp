// Watches for faults, and keeps the program's own handling of them as it was.
#pragma once

namespace devprint::opencl {

// A kernel that runs on the host takes the process with it when it faults. This has a crash write
// the collector's text, and then do what it would have done. So do SIGINT and SIGTERM, unless the
// program handles them.
void deliver_before_crash();

}  // namespace devprint::opencl
