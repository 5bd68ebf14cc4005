// What a program's printf calls are like.
#pragma once

#include <string>

#include "opencl/rewrite/call_sizes.hpp"

namespace devprint::opencl {

struct survey {
  bool prints = false;
  bool leaves_lines_open = false;  // some call is not known to end with a newline
  bool needs_tags = false;         // for that reason, or because an option asks who printed
  bool unexamined = false;         // some of it is a binary that devprint has not seen before
  std::string obstacle;            // why the calls cannot all be tagged, if they cannot
  call_sizes sizes;                // of source only

  void merge(const survey& other) {
    prints = prints || other.prints;
    leaves_lines_open = leaves_lines_open || other.leaves_lines_open;
    needs_tags = needs_tags || other.needs_tags;
    unexamined = unexamined || other.unexamined;
    sizes.merge(other.sizes);
    if (obstacle.empty()) obstacle = other.obstacle;
  }
};

}  // namespace devprint::opencl
