// The subcommands that are executables of their own, lib/devprint/devprint-NAME, so that their
// libraries cost `devprint run` nothing. Each parses its own arguments.
#pragma once

#include <array>

namespace devprint::cli {

constexpr const char* version = "devprint " DEVPRINT_VERSION;

struct tool {
  const char* name;
  const char* summary;
  const char* left_out = nullptr;  // why this build lacks it, if it does
};

constexpr tool doctor_tool = {"doctor",
                              "Print on each device, check the text, and say what to fix"};
constexpr tool inspect_tool = {
    "inspect", "List the kernels in a file that can print, and how devprint will treat them",
#ifndef DEVPRINT_WITH_INSPECT
    "inspect was left out of this build: it needs libelf, zlib, zstd and msgpack-cxx"
#endif
};
inline constexpr std::array tools = {doctor_tool, inspect_tool};

}  // namespace devprint::cli
