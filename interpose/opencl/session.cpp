#include "opencl/session.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "opencl/chipstar.hpp"
#include "output/host_order.hpp"
#include "output/notice.hpp"

namespace devprint::opencl {

// The user can get at a released program through its kernel.
printing_kernel::printing_kernel(cl_program owner, bool flushes)
    : parent(owner), needs_flush(flushes) {
  current_session().programs.retain(parent);
}

printing_kernel::~printing_kernel() { current_session().programs.release(parent); }

void session::add_program(cl_program handle, cl_context context,
                          const std::function<bool(program&)>& describe) {
  if (handle == nullptr) return;
  guarded([&] {
    auto made = std::make_shared<program>(context);
    if (describe(*made)) programs.add(handle, std::move(made));
  });
}

bool session::refuses_to_build(cl_program handle) {
  bool refuses = false;
  guarded([&] {
    const auto known = programs.find(handle);
    refuses = known != nullptr && known->is_better_recompiled() && is_called_by_chipstar();
    if (refuses) notice("chipStar's cached binary has no tags; failing its build makes a new one");
  });
  return refuses;
}

void session::add_kernel(cl_program owner, cl_kernel& kernel) {
  guarded([&] {
    const auto known = programs.find(owner);
    if (kernel == nullptr || known == nullptr || !known->found().prints) return;
    const auto entry = std::make_shared<printing_kernel>(owner, known->target().needs_flush);
    entry->unexamined = known->found().unexamined;
    if (cl_program twin = known->twin()) {
      const std::string name = info_text(api().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
      auto tagged =
          create<owned_kernel>("load a tagged kernel", api().clCreateKernel, twin, name.c_str());
      entry->replaced.reset(std::exchange(kernel, tagged.release()));
    }
    entry->names_work_items = entry->replaced != nullptr || known->target().names_work_items;
    kernels.add(kernel, entry);
    has_printing_kernels_ = true;
  });
}

cl_int session::launch(cl_command_queue queue, cl_kernel kernel, cl_event* event,
                       const std::function<cl_int(cl_event*)>& enqueue) {
  const auto known = kernels.find(kernel);
  if (known == nullptr) {
    // It may print from a header that we could not find, and then its text is in the tap.
    if (has_printing_kernels_ && !has_launched_.exchange(true))
      guarded([&] { arm_exit_handlers(); });
    return enqueue(event);
  }
  launch_ledger& ledger = process_local<collector>().ledger();
  launch_ledger::launch* entry = nullptr;
  guarded([&] {
    before_launch();
    if (known->unexamined && current_options().grouping == grouping_mode::thread)
      process_local<collector>().suspect_untagged_text();
    has_launched_ = true;
    arm_exit_handlers();
    // A program need never wait. Not at every launch, as an unordered queue is searched whole.
    if (ledger.launches() % 256 == 255) {
      ledger.observe();
      ledger.release_finished();
    }
    entry = &ledger.open(queue, known->names_work_items);
  });
  if (entry == nullptr) return enqueue(event);

  cl_event made = nullptr;
  const cl_int status = enqueue(&made);
  if (status == CL_SUCCESS && event != nullptr) {
    api().clRetainEvent(made);
    *event = made;
  }
  ledger.commit(*entry, owned_event(status == CL_SUCCESS ? made : nullptr));
  // Otherwise it might not start before the program next waits, which may be never.
  if (status == CL_SUCCESS && known->needs_flush) api().clFlush(queue);
  return status;
}

void session::arm_exit_handlers() {
  // Runs before every exit handler, among them the destructors of a compiler that a runtime's
  // thread may still be using for the kernel that we wait for.
  struct early_wait {
    ~early_wait() { current_session().wait_for_exit(); }
  };
  [[maybe_unused]] thread_local const auto on_main_thread =
      gettid() == getpid() ? std::make_unique<early_wait>() : nullptr;

  if (exit_handler_armed_.exchange(true)) return;
  std::atexit([] {
    current_session().exit_handler_armed_ = false;  // a later handler may launch again
    current_session().wait_for_exit();
    guarded([] { process_local<collector>().finish_for_exit(); });
  });
}

void session::wait_for_exit() {
  guarded([&] { gave_up_ = gave_up_ || !process_local<collector>().outwait_launches(); });
}

void session::flush(bool wait) const {
  if (!has_launched_) return;
  guarded([&] {
    if (wait) process_local<collector>().outwait_launches();
    process_local<collector>().deliver();
    flush_host_output();  // a runtime that is not tapped has left its text there
  });
}

void session::after_wait(std::string_view symbol) const {
  if (!has_launched_) return;
  flush(false);
  guarded([&] { devprint::after_wait(symbol); });
}

callback_step session::before_callback() const {
  if (!has_launched_) return {};
  // The runtime may hold the event's lock.
  return {[](bool /*succeeded*/) {
    process_local<collector>().deliver_whole_lines();
    flush_host_output();
  }};
}

}  // namespace devprint::opencl
