#include "opencl/session.hpp"

#include <utility>

#include "core/host_order.hpp"
#include "ending/exit_sequence.hpp"
#include "opencl/chipstar.hpp"
#include "support/notice.hpp"

namespace devprint::opencl {
namespace {

void report_ignored_options(const printing_kernel& kernel) {
  const options& chosen = current_options();
  if (!kernel.obstacle.empty() && (acts_on_lines(chosen) || chosen.filters() || chosen.stats))
    notice("options have no effect on an OpenCL program's text, because {}", kernel.obstacle);
}

}  // namespace

// The user can get at a released program through its kernel.
printing_kernel::printing_kernel(cl_program owner, const runtime& target)
    : parent(owner),
      needs_flush(target.needs_flush),
      obstacle(target.obstacle),
      names_work_items(target.names_work_items) {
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
    const auto entry = std::make_shared<printing_kernel>(owner, known->target());
    entry->unexamined = known->found().unexamined;
    if (cl_program twin = known->twin()) {
      const std::string name = info_text(api().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
      auto tagged =
          create<owned_kernel>("load a tagged kernel", api().clCreateKernel, twin, name.c_str());
      entry->replaced.reset(std::exchange(kernel, tagged.release()));
      entry->names_work_items = true;
    }
    keep_kernel(kernel, entry);
  });
}

// From here on text may arrive: no hook sees a launch from a command buffer.
void session::keep_kernel(cl_kernel kernel, const std::shared_ptr<printing_kernel>& entry) {
  kernels.add(kernel, entry);
  has_printing_kernels_ = true;
  process_local<pipeline>().add_source(process_local<collector>());
  exit_sequence::arm(process_local<collector>());
  report_ignored_options(*entry);
}

// Takes on a kernel whose program was made before a late attach, if its source prints. It is too
// late for tags, but not for the tap.
std::shared_ptr<printing_kernel> session::adopt(cl_kernel kernel) {
  cl_program owner = nullptr;
  // A bad kernel is for the launch itself to report.
  api().clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), static_cast<void*>(&owner),
                        nullptr);
  if (owner == nullptr || programs.find(owner) != nullptr) return nullptr;
  if (const std::lock_guard lock(mutex_); !silent_.insert(owner).second) return nullptr;
  size_t size = 0;
  api().clGetProgramInfo(owner, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  if (size <= 1) return nullptr;
  const survey found =
      survey_source(info_text(api().clGetProgramInfo, owner, CL_PROGRAM_SOURCE), "");
  if (!found.prints) return nullptr;

  const runtime target =
      tap_runtime(info<cl_context>(api().clGetProgramInfo, owner, CL_PROGRAM_CONTEXT));
  if (found.leaves_lines_open && !target.names_work_items)
    notice("an OpenCL program's lines may interleave, because it was built before devprint loaded");
  if (target.taps_kernels_as_they_load)
    notice("capture() and options miss an OpenCL kernel that ran before devprint loaded");
  auto entry = std::make_shared<printing_kernel>(owner, target);
  keep_kernel(kernel, entry);
  const std::lock_guard lock(mutex_);
  silent_.erase(owner);
  return entry;
}

cl_int session::launch(cl_command_queue queue, cl_kernel kernel, cl_event* event,
                       const std::function<cl_int(cl_event*)>& enqueue) {
  auto known = kernels.find(kernel);
  if (known == nullptr) guarded([&] { known = adopt(kernel); });
  if (known == nullptr) return enqueue(event);
  launch_ledger& ledger = process_local<collector>().ledger();
  launch_ledger::launch* entry = nullptr;
  guarded([&] {
    follow_host_text();
    if (known->unexamined && current_options().grouping == grouping_mode::thread)
      process_local<collector>().suspect_untagged_text();
    report_ignored_options(*known);  // Python may have changed them
    exit_sequence::arm(process_local<collector>());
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
  guarded([&] { ledger.commit(*entry, owned_event(status == CL_SUCCESS ? made : nullptr)); });
  // Otherwise it might not start before the program next waits, which may be never.
  if (status == CL_SUCCESS && known->needs_flush) api().clFlush(queue);
  return status;
}

void session::after_wait(call_kind kind) const {
  if (!has_printing_kernels_) return;
  guarded([] { process_local<collector>().flush(); });
  guarded([&] { devprint::after_wait(kind); });
}

callback_step session::before_callback() const {
  if (!has_printing_kernels_) return {};
  // The runtime may hold the event's lock.
  return {[](bool /*succeeded*/) {
    process_local<collector>().deliver_whole_lines();
    flush_host_output();
  }};
}

}  // namespace devprint::opencl
