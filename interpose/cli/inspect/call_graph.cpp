#include "cli/inspect/call_graph.hpp"

namespace devprint::inspect {
namespace {

// The driver or the device runtime supplies these, and they call no code of the user's.
bool is_built_in(std::string_view name) {
  return name == "malloc" || name == "free" || name == call_graph::pointer ||
         name.starts_with("__") || name.starts_with("cuda") || name.starts_with("cnp");
}

}  // namespace

void call_graph::define(std::string_view function, bool is_kernel) {
  defined_.emplace(function);
  if (is_kernel) kernels_.emplace(function);
}

void call_graph::add_call(std::string_view caller, std::string_view callee) {
  callers_[std::string(callee)].emplace(caller);
}

void call_graph::merge(const call_graph& other) {
  defined_.insert(other.defined_.begin(), other.defined_.end());
  kernels_.insert(other.kernels_.begin(), other.kernels_.end());
  for (const auto& [callee, callers] : other.callers_)
    callers_[callee].insert(callers.begin(), callers.end());
}

call_graph::next_steps call_graph::steps_to(std::vector<std::string_view> goals,
                                            bool by_pointer) const {
  next_steps steps;
  for (const std::string_view goal : goals) steps[goal] = {};
  for (size_t at = 0; at < goals.size(); ++at) {
    const auto found = callers_.find(goals[at]);
    if (found == callers_.end()) continue;
    for (const std::string& caller : found->second) {
      if ((by_pointer || caller != pointer) && steps.emplace(caller, found->first).second)
        goals.emplace_back(caller);
    }
  }
  return steps;
}

kernel_routes call_graph::routes_to(const std::string& function) const {
  kernel_routes routes;
  // A kernel keeps the first route found, so the surest is tried first.
  const auto add = [&](const next_steps& steps, const char* doubt) {
    for (const std::string& kernel : kernels_) {
      if (!steps.contains(kernel) || routes.contains(kernel)) continue;
      route& found = routes[kernel] = {{}, doubt};
      for (auto step = steps.at(kernel); !step.empty() && step != function; step = steps.at(step))
        found.through.emplace_back(step);
    }
  };
  add(steps_to({function}, false), "");
  add(steps_to({function}, true), "if the pointer leads there");

  std::vector<std::string_view> missing;
  for (const auto& [callee, callers] : callers_) {
    if (!defined_.contains(callee) && !is_built_in(callee)) missing.emplace_back(callee);
  }
  add(steps_to(std::move(missing), true), "if that does; it is in another file");
  return routes;
}

}  // namespace devprint::inspect
