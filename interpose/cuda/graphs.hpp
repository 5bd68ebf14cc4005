// Which graphs run one kernel at a time. A kernel keeps its grid id from one replay to the next, so
// only the text of another kernel can show that its turn is over.
#pragma once

#include "cuda/driver.hpp"

namespace devprint::cuda {

// After `made` has been instantiated from `graph`. An update cannot change its shape.
void note_instance(CUgraphExec made, CUgraph graph);
void forget_instance(CUgraphExec gone);

// Mostly takes no lock.
bool is_chain(CUgraphExec graph);

}  // namespace devprint::cuda
