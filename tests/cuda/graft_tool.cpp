// Grafts a cubin, for the tests that disassemble it: graft_tool INPUT OUTPUT
#include <iostream>

#include "cuda/graft/graft.hpp"
#include "support/read_file.hpp"

int main(int count, char** words) {
  using namespace devprint::cuda;
  if (count != 3) return 2;
  graft_target target;
  target.mode = devprint::graft_mode::always;
  const std::string image = devprint::read_file(words[1]);
  const graft_result result = graft_module(std::string_view(image), target);
  std::cerr << result.reason;
  if (result.what != graft_result::outcome::grafted) return 1;
  std::ofstream(words[2], std::ios::binary) << *result.parts.back();
  return 0;
}
