// A file descriptor that closes itself.
#pragma once

#include <unistd.h>

#include <system_error>

namespace devprint::cli {

// Returns the result of a system call, or throws if it is -1.
template <class Result>
Result checked(Result result, const char* action) {
  if (result == -1) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

class descriptor {
 public:
  descriptor(int number, const char* action) : number_(checked(number, action)) {}
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace devprint::cli
