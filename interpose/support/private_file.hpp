// A temporary file with no name, for text that does not fit in memory.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string_view>

namespace devprint {

// It is made by the first append(). Members throw std::system_error. Not thread-safe.
class private_file {
 public:
  // Returns where the bytes begin.
  off_t append(std::string_view bytes);
  void read(off_t offset, std::span<char> to) const;
  // Gives its space back.
  void clear();

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, fclose};
  off_t size_ = 0;
};

}  // namespace devprint
