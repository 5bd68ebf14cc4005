// Any bytes as a file to inspect; and as AMD's metadata, which mutations of a file seldom reach.
#include "cli/inspect/amd_metadata.hpp"
#include "cli/inspect/containers.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint::inspect;
  const std::string_view bytes = devprint::test::as_text(data, size);
  findings found = examine(bytes, {.lists_silent = size % 2 == 0});
  found.attempt("metadata", [&] { parse_amd_metadata(bytes); });
  return 0;
}
