// A file's bytes, of which only those that are looked at are read.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <string_view>

#include "cli/descriptor.hpp"

namespace devprint::cli {

class mapped_file {
 public:
  explicit mapped_file(const descriptor& file) {
    struct stat status{};
    checked(fstat(file.get(), &status), "cannot read it");
    if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a regular file");
    size_ = static_cast<size_t>(status.st_size);
    if (size_ == 0) return;
    // Writable, as libelf takes the bytes that it is given for its own.
    start_ =
        mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
    if (start_ == MAP_FAILED) checked(-1, "cannot map it");
  }
  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;
  ~mapped_file() {
    if (size_ != 0) munmap(start_, size_);
  }

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace devprint::cli
