// Any bytes as SPIR-V. What is tagged must still parse.
#include "binary/spirv_module.hpp"
#include "opencl/rewrite/spirv.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint;
  const opencl::tagged_spirv result = opencl::tag_spirv(test::as_text(data, size), "mark");
  if (!result.bytes.empty() && spirv::module(result.bytes).bytes() != result.bytes)
    __builtin_trap();
  return 0;
}
