// What `devprint inspect` learns about one file.
#pragma once

#include <cstring>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/bytes.hpp"
#include "options/options.hpp"

namespace devprint::inspect {

struct request {
  graft_mode graft = graft_mode::automatic;
  bool lists_silent = false;  // which takes unpacking every module
};

// One kind of code for one architecture.
struct target {
  std::string kind;          // such as "PTX"
  std::string architecture;  // such as "sm_90"

  // By number, which puts sm_90 before sm_100.
  bool operator<(const target& other) const {
    return kind != other.kind ? kind < other.kind
                              : strverscmp(architecture.c_str(), other.architecture.c_str()) < 0;
  }
};

using treatment = std::vector<std::string>;  // sentences

// By mangled name.
struct printing_kernels {
  std::set<std::string> known;
  std::set<std::string> possible;  // they may call a function that prints
};

struct target_findings {
  std::map<treatment, printing_kernels> printing;
  std::set<std::string> silent;
};

struct findings {
  size_t modules = 0;
  std::map<target, target_findings> targets;
  std::set<std::string> unexamined;  // sentences on device code that is sound, but not understood
  std::set<std::string> errors;      // parts that could not be read

  // Runs `read`, and notes a refusal: one bad module does not hide the others.
  template <class Read>
  void attempt(std::string_view part, Read read) {
    try {
      read();
    } catch (const refusal& reason) {
      errors.insert(std::string("cannot read ").append(part).append(": ").append(reason.what()));
    }
  }
};

// The linker puts zeros between the modules that it gathers in one section.
inline std::string_view skip_padding(std::string_view bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

}  // namespace devprint::inspect
