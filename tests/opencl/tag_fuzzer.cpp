// Any stream gives the same tags and text however it is cut into pieces.
#include "opencl/scanned.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint::test;
  const std::string_view stream = as_text(data, size);
  if (scanned(stream, size % 7 + 1) != scanned(stream, size)) __builtin_trap();
  return 0;
}
