// Loads modules: grafted where that works, and otherwise as they were.
#pragma once

#include <functional>
#include <span>

#include "cuda/driver.hpp"

namespace devprint::cuda {

// One call that loads a module or a library, with the program's arguments.
struct load_request {
  CUmodule* module = nullptr;  // where the driver puts one or the other
  CUlibrary* library = nullptr;
  const void* image = nullptr;  // or else
  const char* path = nullptr;
  std::span<CUjit_option> jit_options;
  void** jit_values = nullptr;

  std::function<CUresult()> load_original;
  std::function<CUresult(const void* image)> load_instead;
};

CUresult load(const load_request& request);

}  // namespace devprint::cuda
