// The driver cuts a format after each conversion, and passes each piece to vfprintf.
#include "opencl/nvidia.hpp"

#include <fmt/format.h>

#include <utility>

#include "opencl/collector.hpp"
#include "opencl/stdout_calls.hpp"
#include "support/notice.hpp"

namespace devprint::opencl {
namespace {

// Should it get past the tap, it prints nothing for 0.
constexpr std::string_view probe_conversion = "%++.0lx";

struct call_state {
  gpu_tag tag;  // without one, its serial is 0
  bool is_probe;
  bool is_open;  // its end is still to come
};
thread_local call_state this_call;

std::atomic<uintptr_t> image_begin;
std::atomic<uintptr_t> image_end;
std::atomic<bool> shows_call_ends;
std::atomic<bool> has_seen_probe;

// A kernel's formats are copies on the heap.
bool is_drivers_own(const char* format) {
  const auto address = reinterpret_cast<uintptr_t>(format);
  return address >= image_begin && address < image_end;
}

// The text up to a "%%" comes in the same way as the rest of a format that ends with a stray '%'.
// So that may be the end or not: it is passed on, and the tag is kept.
void end_call(std::string_view rest) {
  const call_state call = std::exchange(this_call, {});
  if (rest.ends_with('%')) this_call.tag = call.tag;
  if (!shows_call_ends) shows_call_ends = true;
  if (call.is_probe) has_seen_probe = true;
  guarded([&] { process_local<collector>().end_gpu_call(call.tag, rest); });
}

// The driver prints what follows a call's last conversion, even if that is nothing, by a "%s" of
// its own. Nothing is held for a driver that has not shown that.
bool take_tag_or_end(const char* format, va_list arguments) {
  if (is_drivers_own(format)) {
    if (!is_format(format, "%s")) return false;
    end_call(va_arg(arguments, const char*));
  } else if (is_format(format, gpu_tag::conversions[0])) {
    this_call.tag.launch_and_group = va_arg(arguments, uint64_t);
  } else if (is_format(format, gpu_tag::conversions[1])) {
    this_call.tag.item_and_serial = va_arg(arguments, uint64_t);
    this_call.is_open = true;
  } else if (is_format(format, probe_conversion)) {
    this_call.is_probe = true;
  } else {
    this_call.is_open = shows_call_ends;
    return false;
  }
  return true;
}

void collect_piece(std::string_view text) {
  if (this_call.is_open) {
    process_local<collector>().add_piece(text);
  } else {
    process_local<collector>().end_gpu_call({}, text);
  }
}

struct nvidia {
  static constexpr tap_rules rules = {.intercept = take_tag_or_end, .divert = collect_piece};

  static bool prints(const void* /*caller*/) { return true; }
  static int puts(const char* text) {
    tap_of<nvidia>().write(stdout, text);
    tap_of<nvidia>().write(stdout, "\n");
    return 1;
  }
};

}  // namespace

bool tap_nvidia() {
  const auto libraries = libraries_named("libnvidia-opencl.");
  for (const loaded_library& each : libraries) {
    uintptr_t size = 0;
    for (const Elf64_Phdr& segment : each.segments) {
      if (segment.p_type == PT_LOAD) size = segment.p_vaddr + segment.p_memsz;
    }
    image_begin = each.base;
    image_end = each.base + size;
    tap_library<nvidia>(each.address);
    tap_stdout_calls<nvidia>(each.address);
    redirect_imports(each.address, std::array{redirect("puts", nvidia::puts)});
  }
  return !libraries.empty();
}

bool nvidia_passes_tags(cl_context context) {
  const owned_program program = create_from_source(
      context,
      fmt::format(R"(__kernel void probe(void) {{ printf("{}", 0UL); }})", probe_conversion));
  cl_device_id device = devices_of(context).at(0);
  check(api().clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "build its probe");
  const auto kernel =
      create<owned_kernel>("load its probe", api().clCreateKernel, program.get(), "probe");
  const auto queue = create<owned_queue>("make a queue", api().clCreateCommandQueue, context,
                                         device, cl_command_queue_properties{0});
  const size_t one = 1;
  check(api().clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                                     nullptr),
        "launch its probe");
  check(api().clFinish(queue.get()), "run its probe");
  return has_seen_probe;
}

}  // namespace devprint::opencl
