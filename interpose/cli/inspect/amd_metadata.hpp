// What an AMD code object's metadata, which is MessagePack, says about printing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace devprint::inspect {

struct amd_metadata {
  struct kernel {
    std::string name;
    bool has_hostcall_buffer;
    bool has_printf_buffer;
  };

  std::string target;        // empty in code object version 3
  bool has_formats = false;  // as buffered printf leaves them
  std::vector<kernel> kernels;
};

// Throws refusal. A field that is missing, or of another type, counts as empty.
amd_metadata parse_amd_metadata(std::string_view note);

}  // namespace devprint::inspect
