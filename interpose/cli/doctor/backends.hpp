// What the doctor knows of each backend, whether or not it was built.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace devprint::doctor {

struct probe;

// One way to run the self-test on a device.
struct variant {
  const char* title = "";
  const char* code = "";      // tells the probe what to load
  const char* remedy = "";    // for when devprint says that lines may interleave
  bool forces_graft = false;  // so it is a trial of `--graft always` on the variant before it
};

// Where a promise ends, if it does.
struct limits {
  const char* whole = nullptr;
  const char* lossless = nullptr;
};

struct backend {
  const char* name;
  const char* status;                  // as in the configure summary
  const probe* prober;                 // null if it was left out
  std::vector<std::string> libraries;  // its runtime is the first of these that loads
  const char* no_device;               // what to look at if the runtime finds none
  std::vector<variant> variants;
  unsigned flood_lines;
  limits usual;
  limits weakened;  // once devprint has said that lines may interleave
};

std::span<const backend> backends();

}  // namespace devprint::doctor
