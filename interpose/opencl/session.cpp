#include "opencl/session.hpp"

#include <cstdlib>
#include <utility>

#include "output/notice.hpp"
#include "output/stdio_sink.hpp"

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

void session::add_kernel(cl_program owner, cl_kernel& kernel) {
  guarded([&] {
    const auto known = programs.find(owner);
    if (kernel == nullptr || known == nullptr || !known->found().prints) return;
    const auto entry = std::make_shared<printing_kernel>(owner, !known->target().runs_in_flush);
    entry->unexamined = known->found().unexamined;
    if (cl_program twin = known->twin()) {
      const std::string name = info_text(api().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
      auto tagged =
          create<owned_kernel>("load a tagged kernel", api().clCreateKernel, twin, name.c_str());
      entry->replaced.reset(std::exchange(kernel, tagged.release()));
    }
    kernels.add(kernel, entry);
  });
}

cl_int session::launch(cl_command_queue queue, cl_kernel kernel, cl_event* event,
                       const std::function<cl_int(cl_event*)>& enqueue) {
  const auto known = kernels.find(kernel);
  if (known == nullptr) return enqueue(event);
  launch_ledger& ledger = process_local<collector>().ledger();
  launch_ledger::launch* entry = nullptr;
  guarded([&] {
    flush_host_output();
    if (known->unexamined && current_options().grouping == grouping_mode::thread)
      process_local<collector>().suspect_untagged_text();
    if (!has_launched_.exchange(true))
      std::atexit([] { guarded([] { process_local<collector>().finish_for_exit(); }); });
    // A program need never wait. Not at every launch, as an unordered queue is searched whole.
    if (ledger.launches() % 256 == 255) {
      ledger.observe();
      ledger.release_finished();
    }
    entry = &ledger.open(queue, known->replaced != nullptr);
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

void session::after_wait() const {
  if (!has_launched_) return;
  guarded([] {
    process_local<collector>().deliver();
    flush_host_output();  // a runtime that is not tapped has left its text there
  });
}

}  // namespace devprint::opencl
