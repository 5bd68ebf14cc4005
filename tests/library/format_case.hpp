// One generated call, as format_oracle.cc writes it and formats.cu reads it.
#pragma once

#include <devprint/detail/config.h>

#include <cstdint>
#include <cstring>

struct format_case {
  static constexpr int type_count = 16;

  char format[64];
  char text[64];
  uint64_t bits;
  int type;
  int width;
  int precision;

  template <class T>
  [[nodiscard]] DEVPRINT_ANYWHERE T as() const {
    T value;
    memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return value;
  }

  // Calls use(value) with the first argument. The other two are `width` and `precision`.
  template <class Use>
  DEVPRINT_ANYWHERE void with_value(Use use) const {
    const short few[] = {as<short>(), static_cast<short>(bits >> 60), 0};
    switch (type) {
      case 0: return use(as<int>());
      case 1: return use(as<unsigned>());
      case 2: return use(as<long>());
      case 3: return use(as<unsigned long long>());
      case 4: return use(as<signed char>());
      case 5: return use(as<unsigned short>());
      case 6: return use((bits & 1) != 0);
      case 7: return use(static_cast<char>(' ' + bits % 95));
      case 8: return use(as<const void*>());
      case 9: return use(+text);
      case 10: return use(few);
      case 11: return use(static_cast<__int128_t>(as<long>()) * as<int>());
      case 12:
      case 13: return use(as<float>());
      default: return use(as<double>());
    }
  }
};
