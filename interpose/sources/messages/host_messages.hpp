// The device headers' calls, when host code makes them.
#pragma once

#include <devprint/wire.hpp>

namespace devprint {

// Text has been written when this returns, except a stream's, which waits for endl, flush, the
// thread's next print or its end.
void take_host_chunk(const wire::u64* chunk);

}  // namespace devprint
