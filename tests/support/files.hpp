// Reads the modules that nvcc has built for the tests.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace devprint::test {

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::string module_file(const std::string& name) {
  return read_file(DEVPRINT_MODULE_DIR "/" + name);
}

}  // namespace devprint::test
