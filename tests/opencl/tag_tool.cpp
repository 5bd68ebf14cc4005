// Writes the tagged form of a file, for other tools to check: tag spirv|nvidia FILE
#include <iostream>

#include "opencl/rewrite/source.hpp"
#include "opencl/rewrite/spirv.hpp"
#include "opencl/tag.hpp"
#include "support/read_file.hpp"

int main(int count, char** arguments) {
  using namespace devprint::opencl;
  if (count != 3) return 2;
  const std::string input = devprint::read_file(arguments[2]);
  const std::string marker = make_marker("");
  std::cout << (std::string_view(arguments[1]) == "spirv"
                    ? tag_spirv(input, marker).bytes
                    : tag_source(input, marker, dialect::nvidia));
}
