// Sends a printf call as a message.
#pragma once

#include <devprint/detail/message.hpp>
#include <devprint/detail/printf_encoder.hpp>
#include <devprint/detail/traits.hpp>

namespace devprint::detail {

// Lays arguments out as printf_encoder reads them.
template <size_type Count>
class packed_arguments {
 public:
  template <class T>
  DEVPRINT_INLINE void add(T value) {
    if constexpr (is_same<T, float>) {
      add(static_cast<double>(value));
    } else if constexpr (sizeof value < sizeof(int)) {  // NOLINT(bugprone-sizeof-expression)
      add(promote(value));
    } else {
      constexpr wire::u32 units = sizeof value > 4 ? 2 : 1;  // NOLINT(bugprone-sizeof-expression)
      size_ += size_ % units;
      memcpy(&units_[size_], static_cast<const void*>(&value), units * sizeof(wire::u32));
      size_ += units;
    }
  }

  [[nodiscard]] DEVPRINT_INLINE const wire::u32* data() const { return units_; }

 private:
  template <class T>
  static DEVPRINT_INLINE auto promote(T value) {
    if constexpr (is_integer<T> || is_any_of<T, char, bool, char16_t> || __is_enum(T)) {
      return static_cast<int>(value);
    } else {
      return static_cast<float>(value);
    }
  }

  wire::u32 units_[2 * Count + 2] = {};
  wire::u32 size_ = 0;
};

template <int Unused = 0>
DEVPRINT_ANYWHERE DEVPRINT_OUT_OF_LINE int send_packed_printf(const char* format,
                                                              const wire::u32* arguments) {
  if (format == nullptr) return -1;
  message out(wire::label::is_printf, format);
  printf_encoder encoder(format, arguments);
  encoder.start_with_format();
  for (wire::u64 word = 0; encoder.next(word);) out.put(word);
  out.send();
  return encoder.argument_count();
}

// Returns the number of arguments that the format takes, or -1 if it is null.
template <class... Args>
DEVPRINT_INLINE int send_printf(const char* format, Args... arguments) {
  packed_arguments<sizeof...(Args)> packed;
  (packed.add(arguments), ...);
  return send_packed_printf(format, packed.data());
}

}  // namespace devprint::detail
