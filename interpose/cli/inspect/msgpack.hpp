// As much of MessagePack as AMD's metadata needs: its strings, and the maps and arrays around them.
#pragma once

#include <string_view>
#include <vector>

namespace devprint::inspect {

// A value of any other type is empty.
struct msgpack_value {
  std::string_view text;
  std::vector<msgpack_value> items;  // an array's; or a map's keys, each followed by its value

  // A map's value for `key`, or an empty one.
  const msgpack_value& operator[](std::string_view key) const;
};

// Throws refusal. The result has views into `bytes`.
msgpack_value parse_msgpack(std::string_view bytes);

}  // namespace devprint::inspect
