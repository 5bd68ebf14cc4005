// The programs and kernels of this process that print.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_set>

#include "core/call_kind.hpp"
#include "hooks/callback.hpp"
#include "opencl/collector.hpp"
#include "opencl/counted_map.hpp"
#include "opencl/program.hpp"
#include "support/process_local.hpp"

namespace devprint::opencl {

// A kernel of a program that prints. Its clones share this.
class printing_kernel {
 public:
  printing_kernel(cl_program owner, const runtime& target);
  printing_kernel(const printing_kernel&) = delete;
  printing_kernel& operator=(const printing_kernel&) = delete;
  ~printing_kernel();

  cl_program parent;  // the user's
  bool needs_flush;
  std::string obstacle;  // why its text does not reach devprint, if it does not
  bool unexamined = false;
  bool names_work_items = false;  // by its tags, or through its runtime
  // Set if the user was given the twin's kernel instead. It keeps `parent` alive and built.
  owned_kernel replaced;
};

struct session {
  counted_map<cl_program, program> programs;
  counted_map<cl_kernel, printing_kernel> kernels;

  // Keeps track of a new program if `describe`, given a blank one, returns true.
  void add_program(cl_program handle, cl_context context,
                   const std::function<bool(program&)>& describe);

  // Whether a program is a binary from chipStar's cache, which it should replace.
  bool refuses_to_build(cl_program handle);

  // Replaces a new kernel with the twin's, if its program has a twin.
  void add_kernel(cl_program owner, cl_kernel& kernel);

  // Runs `enqueue`, which launches `kernel` and gives the event.
  cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_event* event,
                const std::function<cl_int(cl_event*)>& enqueue);

  // Called after anything that can show the user that a kernel has finished.
  void after_wait(call_kind kind) const;
  [[nodiscard]] callback_step before_callback() const;

 private:
  void keep_kernel(cl_kernel kernel, const std::shared_ptr<printing_kernel>& entry);
  std::shared_ptr<printing_kernel> adopt(cl_kernel kernel);

  std::atomic<bool> has_printing_kernels_ = false;
  std::mutex mutex_;
  std::unordered_set<cl_program> silent_;  // of those that adopt() has examined
};

inline session& current_session() { return process_local<session>(); }

}  // namespace devprint::opencl
