#include "support/private_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <utility>

namespace devprint {
namespace {

void require(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep device output in a temporary file");
}

}  // namespace

off_t private_file::append(std::string_view bytes) {
  if (file_ == nullptr) {
    std::string path = std::filesystem::temp_directory_path() / "devprint-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    require(descriptor >= 0);
    unlink(path.c_str());
    file_.reset(fdopen(descriptor, "r"));
    require(file_ != nullptr);
  }
  off_t end = size_;
  while (!bytes.empty()) {
    const ssize_t written = pwrite(fileno(file_.get()), bytes.data(), bytes.size(), end);
    require(written > 0);
    bytes.remove_prefix(static_cast<size_t>(written));
    end += written;
  }
  return std::exchange(size_, end);
}

void private_file::read(off_t offset, std::span<char> to) const {
  while (!to.empty()) {
    const ssize_t found = pread(fileno(file_.get()), to.data(), to.size(), offset);
    require(found > 0);
    to = to.subspan(static_cast<size_t>(found));
    offset += found;
  }
}

void private_file::clear() {
  file_.reset();
  size_ = 0;
}

}  // namespace devprint
