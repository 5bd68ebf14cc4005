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

// Empty if there are no kernels.
std::string list(std::string_view heading, const std::set<std::string>& kernels) {
  if (kernels.empty()) return {};
  std::vector<std::string> lines(kernels.size());
  std::ranges::transform(kernels, lines.begin(), demangle);
  std::ranges::sort(lines);
  return fmt::format("  {}:\n    {}\n", heading, fmt::join(lines, "\n    "));
}

std::string describe_target(const target_findings& found, const request& wanted) {
  std::string text = found.printing.empty() ? "  No kernel can print.\n" : "";
  for (const auto& [sentences, kernels] : found.printing) {
    for (const std::string& each : sentences) text += cli::paragraph("  ", printable(each));
    const std::string lists = list("Can print", kernels.known) +
                              list("May print, if a function that it calls does", kernels.possible);
    text += lists.empty() ? "  No kernel was found to call it.\n" : lists;
  }
  if (wanted.lists_silent) text += list("Cannot print", found.silent);
  return text;
}

std::string summarize(const findings& found) {
  if (found.modules == 0) return found.unexamined.empty() ? "no device code" : "no kernel examined";
  std::set<std::string_view> known;
  std::set<std::string_view> all;
  for (const auto& [where, its] : found.targets) {
    for (const auto& [sentences, kernels] : its.printing) {
      known.insert(kernels.known.begin(), kernels.known.end());
      all.insert(kernels.possible.begin(), kernels.possible.end());
    }
  }
  all.insert(known.begin(), known.end());
  const size_t others = all.size() - known.size();
  return fmt::format("{}; {} can print{}", counted(found.modules, "module"),
                     counted(known.size(), "kernel"),
                     others != 0 ? fmt::format(", and {} more may", others) : "");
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
