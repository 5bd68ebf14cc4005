#include "cli/inspect/msgpack.hpp"

#include "cli/inspect/findings.hpp"

namespace devprint::inspect {
namespace {

class parser {
 public:
  explicit parser(std::string_view bytes) : rest_(bytes) {}

  msgpack_value value(int depth) {
    if (depth > 16) throw refusal("its metadata is nested too deeply");
    const size_t type = number(1);
    // In each range of types, the size that matters doubles from one to the next.
    const auto scaled = [&](size_t first_type, size_t size) { return size << (type - first_type); };
    if (type <= 0x7f || type >= 0xe0) return {};                     // a small integer
    if (type <= 0x8f) return items(2 * (type & 0xf), depth);         // a small map
    if (type <= 0x9f) return items(type & 0xf, depth);               // a small array
    if (type <= 0xbf) return {take(type & 0x1f), {}};                // a short string
    if (type <= 0xc3) return {};                                     // nil or a boolean
    if (type <= 0xc6) return skip(number(scaled(0xc4, 1)));          // bytes
    if (type <= 0xc9) return skip(number(scaled(0xc7, 1)) + 1);      // an extension
    if (type <= 0xcb) return skip(scaled(0xca, 4));                  // a float
    if (type <= 0xcf) return skip(scaled(0xcc, 1));                  // unsigned
    if (type <= 0xd3) return skip(scaled(0xd0, 1));                  // signed
    if (type <= 0xd8) return skip(scaled(0xd4, 1) + 1);              // an extension
    if (type <= 0xdb) return {take(number(scaled(0xd9, 1))), {}};    // a string
    if (type <= 0xdd) return items(number(scaled(0xdc, 2)), depth);  // an array
    return items(2 * number(scaled(0xde, 2)), depth);                // a map
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = slice(rest_, 0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  size_t number(size_t size) {
    size_t result = 0;
    for (const char byte : take(size)) result = result << 8 | static_cast<unsigned char>(byte);
    return result;
  }

  msgpack_value skip(size_t size) {
    take(size);
    return {};
  }

  msgpack_value items(size_t count, int depth) {
    msgpack_value result;
    while (result.items.size() < count) result.items.push_back(value(depth + 1));
    return result;
  }

  std::string_view rest_;
};

}  // namespace

const msgpack_value& msgpack_value::operator[](std::string_view key) const {
  static const msgpack_value empty;
  for (size_t at = 0; at + 1 < items.size(); at += 2) {
    if (items[at].text == key) return items[at + 1];
  }
  return empty;
}

msgpack_value parse_msgpack(std::string_view bytes) { return parser(bytes).value(0); }

}  // namespace devprint::inspect
