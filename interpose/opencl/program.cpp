#include "opencl/program.hpp"

#include <utility>

#include "opencl/binary_store.hpp"
#include "opencl/rewrite/spirv.hpp"
#include "options/options.hpp"
#include "support/notice.hpp"

namespace devprint::opencl {
namespace {

template <class T>
cl_uint count_of(const std::vector<T>& list) {
  return static_cast<cl_uint>(list.size());
}

template <class T>
T* data_or_null(std::span<T> list) {
  return list.empty() ? nullptr : list.data();
}

// In place of a tagged binary.
constexpr std::string_view untaggable = "untaggable";

// Every binary of PoCL's has the word printf in it, but only one that prints has these.
bool pocl_binary_prints(std::string_view binary) {
  return binary.find("pocl_printf_alloc") != std::string_view::npos ||
         binary.find("__pocl_printf_format_full") != std::string_view::npos;
}

template <class Work>
void or_leave_untagged(const survey& found, Work work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    notice("an OpenCL program's {}, because {}",
           found.leaves_lines_open ? "lines may interleave" : "blocks and threads are unknown",
           error.what());
  }
}

void run_step(cl_context context, cl_program twin, const build_step& step) {
  const auto* const devices = data_or_null(std::span(step.devices));
  if (!step.compile_only) {
    return check(api().clBuildProgram(twin, count_of(step.devices), devices, step.options.c_str(),
                                      nullptr, nullptr),
                 "build it with tags");
  }
  std::vector<owned_program> owners;
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const header& each : step.headers) {
    headers.push_back(owners.emplace_back(create_from_source(context, each.text)).get());
    names.push_back(each.name.c_str());
  }
  check(api().clCompileProgram(twin, count_of(step.devices), devices, step.options.c_str(),
                               count_of(headers), data_or_null(std::span(headers)),
                               data_or_null(std::span(names)), nullptr, nullptr),
        "compile it with tags");
}

owned_program create_from_binaries(cl_context context, const std::vector<cl_device_id>& devices,
                                   const std::vector<std::string>& binaries) {
  std::vector<size_t> sizes;
  std::vector<const unsigned char*> starts;
  for (const std::string& each : binaries) {
    sizes.push_back(each.size());
    starts.push_back(reinterpret_cast<const unsigned char*>(each.data()));
  }
  return create<owned_program>("load its stored binary", api().clCreateProgramWithBinary, context,
                               count_of(devices), devices.data(), sizes.data(), starts.data(),
                               nullptr);
}

std::vector<size_t> binary_sizes(cl_program handle) {
  return info_list<size_t>(api().clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
}

std::vector<std::string> binaries_of(cl_program handle) {
  std::vector<std::string> binaries;
  for (const size_t size : binary_sizes(handle)) binaries.emplace_back(size, '\0');
  std::vector<char*> starts(binaries.size());
  std::ranges::transform(binaries, starts.begin(), [](std::string& each) { return each.data(); });
  check(api().clGetProgramInfo(handle, CL_PROGRAM_BINARIES, starts.size() * sizeof(char*),
                               static_cast<void*>(starts.data()), nullptr),
        "read a tagged binary");
  return binaries;
}

}  // namespace

// Whether it prints depends on its headers and options, which come with the build.
bool program::set_source(std::string source) {
  source_ = std::move(source);
  create_twin_ = [this] {
    return create_from_source(context_, tag_source(*source_, marker(), target().language));
  };
  return true;
}

bool program::set_spirv(std::string_view bytes) {
  tagged_spirv rewritten = tag_spirv(bytes, marker());
  found_ = rewritten.found;
  found_.needs_tags = found_.leaves_lines_open;
  create_twin_ = [this, module = std::move(rewritten.bytes)] {
    if (target().language == dialect::nvidia)
      throw std::runtime_error("SPIR-V has no way to name its launch");
    return create<owned_program>("load it with tags", api().clCreateProgramWithIL, context_,
                                 module.data(), module.size());
  };
  return found_.prints;
}

bool program::set_binaries(std::span<const cl_device_id> devices,
                           std::span<const std::string_view> binaries) {
  std::vector<std::string> stored;
  for (const std::string_view each : binaries) {
    const auto tagged_form = find_tagged(each);
    if (!tagged_form && each.find("printf") != std::string_view::npos) found_.unexamined = true;
    if (!tagged_form && pocl_binary_prints(each)) lacks_tags_ = true;
    if (tagged_form == untaggable) found_.obstacle = "it had no tags when its binary was saved";
    found_.prints = found_.prints || tagged_form || found_.unexamined;
    stored.push_back(tagged_form.value_or(""));
  }
  found_.leaves_lines_open = std::ranges::none_of(stored, &std::string::empty);
  found_.needs_tags = found_.leaves_lines_open;
  create_twin_ = [this, on = std::vector(devices.begin(), devices.end()),
                  stored = std::move(stored)] {
    if (std::ranges::any_of(stored, &std::string::empty))
      throw std::runtime_error("it comes from a binary that has no tags");
    return create_from_binaries(context_, on, stored);
  };
  return found_.prints;
}

// One part may end the lines that another begins, so every part that prints is tagged, or none is.
// The parts may be released once this returns, so a library is tagged in case it will need to be.
bool program::set_linked(const build_step& step, std::span<const link_input> inputs,
                         bool has_callback) {
  for (const link_input& each : inputs) {
    if (each.known != nullptr && each.known->found().prints) found_.merge(each.known->found());
  }
  twin_.emplace();
  const bool library = step.options.find("-create-library") != std::string::npos;
  if (!(library ? found_.prints : found_.needs_tags) || !wants_tags()) return found_.prints;
  or_leave_untagged(found_, [&] {
    // It may have made kernels already, which must share their globals with later ones.
    if (has_callback) throw std::runtime_error("it is linked with a callback");
    require_tags(target(), found_, context_);
    std::vector<cl_program> parts;
    for (const auto& [handle, known] : inputs)
      parts.push_back(known != nullptr && known->found().prints ? known->tagged() : handle);
    if (std::ranges::find(parts, nullptr) != parts.end()) return;  // it has had its notice
    twin_ = create<owned_program>("link it with tags", api().clLinkProgram, context_,
                                  count_of(step.devices), data_or_null(std::span(step.devices)),
                                  step.options.c_str(), count_of(parts), parts.data(), nullptr,
                                  nullptr);
  });
  return true;
}

void program::specialize(cl_uint id, std::string value) {
  const std::lock_guard lock(mutex_);
  constants_.emplace_back(id, std::move(value));
}

// A program may be built for each of its devices in turn.
void program::plan(build_step step) {
  const std::lock_guard lock(mutex_);
  if (!create_twin_) return;
  before_plan_.emplace(steps_, found_, std::exchange(twin_, std::nullopt));
  std::erase_if(steps_, [&](const build_step& earlier) {
    return step.devices.empty() || earlier.devices == step.devices;
  });
  if (source_) {
    if (steps_.empty()) found_ = {};
    found_.merge(survey_source(*source_, step.options, step.headers));
  }
  found_.needs_tags = found_.leaves_lines_open ||
                      (found_.prints && !found_.unexamined && current_options().names_threads());
  steps_.push_back(std::move(step));
}

void program::conclude(cl_int status) {
  const std::lock_guard lock(mutex_);
  std::optional<build_state> earlier = std::exchange(before_plan_, std::nullopt);
  if (status == CL_SUCCESS || !create_twin_) return;
  // The runtime refuses to begin while the program has kernels, and keeps its earlier build.
  if (status == CL_INVALID_OPERATION && earlier) {
    std::tie(steps_, found_, twin_) = std::move(*earlier);
  } else {
    twin_.emplace();
  }
}

survey program::found() {
  const std::lock_guard lock(mutex_);
  return found_;
}

runtime program::target() {
  const std::lock_guard lock(mutex_);
  if (!target_) target_ = tap_runtime(context_);
  return *target_;
}

bool program::wants_tags() {
  // Without a tap, options get one notice of their own.
  if (!found_.leaves_lines_open && !target().obstacle.empty()) return false;
  return current_options().grouping == grouping_mode::thread && !target().names_work_items;
}

bool program::is_better_recompiled() {
  return lacks_tags_ && wants_tags() && target().obstacle.empty();
}

cl_program program::twin() {
  const std::lock_guard lock(mutex_);
  return found_.needs_tags && wants_tags() ? tagged() : nullptr;
}

cl_program program::tagged() {
  const std::lock_guard lock(mutex_);
  if (twin_) return twin_->get();
  owned_program& made = twin_.emplace();
  or_leave_untagged(found_, [&] { made = build_twin(); });
  return made.get();
}

owned_program program::build_twin() {
  require_tags(target(), found_, context_);
  owned_program made = create_twin_();
  for (const auto& [id, value] : constants_) {
    check(api().clSetProgramSpecializationConstant(made.get(), id, value.size(), value.data()),
          "specialize it");
  }
  for (const build_step& step : steps_) run_step(context_, made.get(), step);
  return made;
}

void program::save_twin(cl_program original, std::span<const char* const> binaries) {
  const std::lock_guard lock(mutex_);
  if (!found_.prints || found_.unexamined || !wants_tags() || !target().obstacle.empty()) return;
  const std::vector<size_t> sizes = binary_sizes(original);
  const std::string no_twin(found_.leaves_lines_open ? untaggable : "");
  const auto twins = twin() != nullptr ? binaries_of(twin()) : std::vector(sizes.size(), no_twin);
  for (size_t index = 0; index < std::min({sizes.size(), twins.size(), binaries.size()}); ++index) {
    if (binaries[index] != nullptr && sizes[index] != 0)
      store_tagged({binaries[index], sizes[index]}, twins[index]);
  }
}

}  // namespace devprint::opencl
