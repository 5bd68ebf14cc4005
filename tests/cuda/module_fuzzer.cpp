// Any bytes as a fatbin, cubin or PTX, and then whatever the graft makes of them.
#include "cuda/graft/graft.hpp"
#include "support/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace devprint::cuda;
  const graft_target target{
      {size % 2 == 0 ? 90U : 86U},
      devprint::graft_mode::always,
      false,
      true,
      {[](std::string_view ptx, const std::string&) { return std::string(ptx); },
       [](std::span<const std::string_view> units, unsigned) {
         return std::string(units.front());
       }}};
  const graft_result result = graft_module(devprint::test::as_text(data, size), target);
  if (result.what == graft_result::outcome::grafted)
    graft_module(std::string_view(*result.parts.back()), target);
  return 0;
}
