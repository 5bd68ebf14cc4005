#include "cli/inspect/report.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "cli/paragraph.hpp"
#include "support/notice.hpp"

namespace devprint::inspect {
namespace {

std::string demangle(const std::string& name) {
  // The demangler would take a kernel called "f" for the type float.
  const std::unique_ptr<char, void (*)(void*)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  return printable(plain != nullptr ? plain.get() : name);
}

std::string describe_kernel(const std::string& name, const route& way) {
  std::string line = demangle(name);
  const char* joint = ", through ";
  for (const std::string& step : way.through) line += std::exchange(joint, " > ") + demangle(step);
  return way.doubt.empty() ? line : line + ", " + way.doubt;
}

std::string list(std::vector<std::string> lines) {
  std::ranges::sort(lines);
  return fmt::format("    {}\n", fmt::join(lines, "\n    "));
}

std::string describe_target(const target_findings& found, const request& wanted) {
  std::string text = found.printing.empty() ? "  No kernel can print.\n" : "";
  for (const auto& [sentences, kernels] : found.printing) {
    for (const std::string& each : sentences) text += cli::paragraph("  ", printable(each));
    std::vector<std::string> lines;
    for (const auto& [name, way] : kernels) lines.push_back(describe_kernel(name, way));
    text += lines.empty() ? "  No kernel was found to call it.\n" : "  Can print:\n" + list(lines);
  }
  if (wanted.lists_silent && !found.silent.empty()) {
    std::vector<std::string> lines(found.silent.size());
    std::ranges::transform(found.silent, lines.begin(), demangle);
    text += "  Cannot print:\n" + list(lines);
  }
  return text;
}

std::string summarize(const findings& found) {
  if (found.modules == 0) return found.unexamined.empty() ? "no device code" : "no kernel examined";
  std::set<std::string_view> names;
  for (const auto& [where, its] : found.targets) {
    for (const auto& [sentences, kernels] : its.printing) {
      for (const auto& [name, way] : kernels) names.insert(name);
    }
  }
  return fmt::format("{}; {} can print", counted(found.modules, "module"),
                     counted(names.size(), "kernel"));
}

}  // namespace

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

std::string describe(std::string_view path, const findings& found, const request& wanted) {
  // Architectures of which the same is to be said share a heading.
  struct group {
    std::string kind;
    std::string text;
    std::vector<std::string> architectures;
  };
  std::vector<group> groups;
  for (const auto& [where, its] : found.targets) {
    group next{where.kind, describe_target(its, wanted), {}};
    auto same = std::ranges::find_if(groups, [&](const group& each) {
      return each.kind == next.kind && each.text == next.text;
    });
    if (same == groups.end()) same = groups.insert(same, std::move(next));
    same->architectures.push_back(printable(where.architecture));
  }

  std::string text = fmt::format("{}: {}\n", path, summarize(found));
  for (const group& each : groups)
    text +=
        fmt::format("\n{} for {}\n{}", each.kind, fmt::join(each.architectures, ", "), each.text);
  if (!found.unexamined.empty()) text += "\nNot examined\n";
  for (const std::string& each : found.unexamined) text += cli::paragraph("  ", printable(each));
  return text;
}

}  // namespace devprint::inspect
