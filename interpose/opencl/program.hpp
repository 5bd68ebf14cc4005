// One of the user's programs, and its tagged twin.
//
// The user's program object is built from the user's code and never changed, so its queries, logs
// and binaries are exact, and a twin that fails to build costs nothing. Kernels come from the twin.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>

#include "opencl/api.hpp"
#include "opencl/runtime.hpp"

namespace devprint::opencl {

// The arguments of clBuildProgram, clCompileProgram or clLinkProgram.
struct build_step {
  std::vector<cl_device_id> devices;  // none for all
  std::string options;
  bool compile_only = false;
  std::vector<header> headers;
};

// Thread-safe.
class program {
 public:
  struct link_input {
    cl_program handle;
    std::shared_ptr<program> known;  // null if it does not print
  };

  explicit program(cl_context context) : context_(context) {}

  // One of these is called first. They return false if the program is of no interest.
  bool set_source(std::string source);
  bool set_spirv(std::string_view bytes);
  bool set_binaries(std::span<const cl_device_id> devices,
                    std::span<const std::string_view> binaries);
  bool set_linked(const build_step& step, std::span<const link_input> inputs, bool has_callback);

  void specialize(cl_uint id, std::string value);
  void plan(build_step step);
  // With the result of the user's own step. After a failure there is nothing to mirror.
  void conclude(cl_int status);

  survey found();
  runtime target();

  // Whether it is a binary that prints without tags, on a runtime where its SPIR-V could have them.
  bool is_better_recompiled();

  // Null if it needs no tags or, with a notice, cannot have them. Built on first use.
  cl_program twin();

  // Called when the user has read the binaries of `original`.
  void save_twin(cl_program original, std::span<const char* const> binaries);

 private:
  using build_state = std::tuple<std::vector<build_step>, survey, std::optional<owned_program>>;

  bool wants_tags();
  cl_program tagged();
  owned_program build_twin();

  std::recursive_mutex mutex_;
  cl_context context_;
  std::optional<std::string> source_;
  std::function<owned_program()> create_twin_;
  std::vector<std::pair<cl_uint, std::string>> constants_;
  std::vector<build_step> steps_;
  survey found_;
  std::optional<runtime> target_;
  std::optional<owned_program> twin_;  // null once it has failed
  std::optional<build_state> before_plan_;
  bool lacks_tags_ = false;
};

}  // namespace devprint::opencl
