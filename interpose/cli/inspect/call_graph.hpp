// Which device functions call which, and so which kernels can reach printf.
#pragma once

#include "cli/inspect/findings.hpp"

namespace devprint::inspect {

class call_graph {
 public:
  // Stands for the target of any indirect call, and calls each function whose address is taken.
  static constexpr std::string_view pointer = "(a function pointer)";

  void define(std::string_view function, bool is_kernel);
  void add_call(std::string_view caller, std::string_view callee);
  void merge(const call_graph& other);

  [[nodiscard]] const std::set<std::string>& kernels() const { return kernels_; }

  // The kernels that can reach `function`, or one that another unit is yet to supply.
  [[nodiscard]] kernel_routes routes_to(const std::string& function) const;

 private:
  // For each function that can reach one of `goals`, the next on a shortest way there.
  using next_steps = std::map<std::string_view, std::string_view>;
  [[nodiscard]] next_steps steps_to(std::vector<std::string_view> goals, bool by_pointer) const;

  std::set<std::string> defined_;
  std::set<std::string> kernels_;
  std::map<std::string, std::set<std::string>, std::less<>> callers_;
};

}  // namespace devprint::inspect
