// Device code that was built with headers of an earlier wire::version cannot be read.
#pragma once

#include "support/notice.hpp"

namespace devprint {

inline void report_earlier_headers() {
  notice_loss_text(
      "this program's kernels were built with an earlier version of devprint's headers, and what "
      "they "
      "send through them is lost; rebuild it with this version's");
}

}  // namespace devprint
