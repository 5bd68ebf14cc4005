// The fields of an origin that users can name. --prefix, --output and JSON Lines read this table.
#pragma once

#include <optional>
#include <string_view>

#include "core/origin.hpp"

namespace devprint {

struct origin_field {
  using value = std::optional<origin::coordinates>;  // a number is the first of the three

  // The least that two lines must have in common to have the same value.
  enum class scope : uint8_t { device, block, thread };

  std::string_view name;
  scope varies_by;
  bool has_axes;
  value (*read)(const origin& from);
};

// In the order of their keys in JSON Lines.
inline constexpr std::array origin_fields = {
    origin_field{"device", origin_field::scope::device, false,
                 [](const origin& from) -> origin_field::value {
                   if (from.device == origin::unknown) return {};
                   return origin::coordinates{static_cast<uint32_t>(from.device)};
                 }},
    origin_field{"block", origin_field::scope::block, true,
                 [](const origin& from) {
                   return from.has_block() ? from.block_coordinates() : origin_field::value();
                 }},
    origin_field{"thread", origin_field::scope::thread, true,
                 [](const origin& from) {
                   return from.has_thread() ? from.thread_coordinates() : origin_field::value();
                 }},
};

}  // namespace devprint
