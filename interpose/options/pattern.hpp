// Text with fields in braces, such as "[{rank}:{block}] ".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/fields.hpp"

namespace devprint {

class pattern {
 public:
  enum class field : uint8_t { rank, host, pid, time, of_origin, none };
  static constexpr size_t all_axes = 3;

  struct part {
    std::string before;
    field what = field::none;
    const origin_field* of_origin = nullptr;
    size_t axis = all_axes;  // as in {block.x}
  };

  pattern() = default;
  // "{{" and "}}" stand for braces. Throws std::invalid_argument.
  explicit pattern(std::string_view text);

  [[nodiscard]] const std::vector<part>& parts() const { return parts_; }
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] bool has(field wanted) const;
  [[nodiscard]] bool names_threads() const;

 private:
  std::vector<part> parts_;
};

}  // namespace devprint
