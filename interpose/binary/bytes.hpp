// Bounds-checked access to the bytes of a module.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace devprint {

// Why a module cannot be read or rewritten, in words that complete "... because".
class refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The limit on one module, and on each of its parts once decompressed.
constexpr size_t max_module_bytes = size_t{1} << 30;

inline void require_module_size(size_t size) {
  if (size > max_module_bytes) throw refusal("it is larger than 1 GiB");
}

inline std::string_view slice(std::string_view bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw refusal("it is truncated");
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  std::array<char, sizeof(T)> raw{};
  slice(bytes, offset, raw.size()).copy(raw.data(), raw.size());
  return std::bit_cast<T>(raw);
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
void write_at(std::string& bytes, size_t offset, const T& value) {
  slice(bytes, offset, sizeof value);
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

constexpr size_t round_up(size_t value, size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace devprint
