// Which process of a job this is.
#pragma once

#include <cstdint>
#include <string>

namespace devprint {

struct identity {
  bool is_in_job = false;
  uint32_t rank = 0;  // 0 outside a job
  std::string host;
  int pid = 0;
};

identity this_process();

}  // namespace devprint
