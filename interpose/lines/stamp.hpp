// Fills in a pattern's fields for one line after another.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "options/identity.hpp"
#include "options/pattern.hpp"

namespace devprint {

// A warp's lines differ only in their thread, so the rest is rendered once for all of them.
class stamp {
 public:
  // How fields are spelled. In JSON, each is a value.
  enum class style : uint8_t { prefix, path, json };

  stamp(pattern form, style spelling);

  // {time} is the time of the last call, or of construction.
  void read_clock();

  void append_to(text_buffer& to, const origin& from);

 private:
  struct hole {
    size_t offset;
    size_t axis;
  };

  void render_all_but_thread(const origin& from);
  [[nodiscard]] std::string_view spell(const pattern::part& part, const origin& from,
                                       std::span<char> scratch) const;

  pattern form_;
  style style_;
  identity process_ = this_process();
  std::chrono::sys_time<std::chrono::milliseconds> now_;
  std::string time_;

  bool is_stale_ = true;
  origin rendered_for_;
  text_buffer rendered_;
  std::vector<hole> holes_;
};

}  // namespace devprint
