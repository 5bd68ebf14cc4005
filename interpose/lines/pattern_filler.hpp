// Fills in a pattern's fields for one line after another.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/text_buffer.hpp"
#include "options/identity.hpp"
#include "options/pattern.hpp"

namespace devprint {

// A warp's lines differ only in their thread, so the rest is rendered once for all of them.
class pattern_filler {
 public:
  using time_point = std::chrono::system_clock::time_point;

  // How fields are spelled. In JSON, each is a value.
  enum class style : uint8_t { prefix, path, json };

  pattern_filler(pattern form, style spelling);

  // For {time}, which at first is the time of construction.
  void set_time(time_point time);

  void append_to(text_buffer& to, const origin& from);

 private:
  struct hole {
    size_t offset;
    const origin_field* field;
    size_t axis;
  };

  void render_all_but_thread(const origin& from);
  void append_field(const pattern::part& part, const origin& from);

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
