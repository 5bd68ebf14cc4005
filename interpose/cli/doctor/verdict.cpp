#include "cli/doctor/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/probe.hpp"

namespace devprint::doctor {
namespace {

// Removes the first `mark` from `text`, and returns where it was.
size_t cut(std::string& text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at != std::string::npos) text.erase(at, mark.size());
  return at;
}

std::string expected_lines(unsigned count, std::string_view before, std::string_view after) {
  std::string text;
  for (unsigned id = 0; id < count; ++id) text += fmt::format("{}{}{}\n", before, id, after);
  return text;
}

// How many of the items in one sorted list the other lacks.
template <class List>
size_t count_lacking(List wanted, List found) {
  std::ranges::sort(wanted);
  std::ranges::sort(found);
  List lacking;
  std::ranges::set_difference(wanted, found, std::back_inserter(lacking));
  return lacking.size();
}

std::string unless_none(size_t count, std::string_view what) {
  return count != 0 ? fmt::format("{} {}", count, what) : "";
}

}  // namespace

bool verdict::is_broken() const {
  return std::ranges::any_of(promises, [](const promise& each) { return !each.broken.empty(); });
}

verdict judge(const child_result& run, const backend& tested) {
  verdict result{{promise("prompt"), promise("whole"), promise("faithful"), promise("lossless"),
                  promise("harmless")},
                 {}};
  auto& [prompt, whole, faithful, lossless, harmless] = result.promises;

  for (const std::string& notice : run.all("devprint: ")) {
    constexpr std::string_view because = ", because ";
    const size_t reason = notice.find(because);
    if (reason != std::string::npos && notice.find("interleave") < reason)
      result.weakened_because = notice.substr(reason + because.size());
  }
  const limits& known = result.weakened_because.empty() ? tested.usual : tested.weakened;
  if (!run.first(fact::holds_text).empty())
    prompt.limit = "at each wait, but not while a kernel runs: the runtime holds its text";
  whole.limit = known.whole;
  lossless.limit = known.lossless;

  // With the host's lines cut out, the kernels' text is left. Threads may print in any order.
  std::string text = run.out;
  text.erase(0, cut(text, start_mark));
  const size_t host_at = cut(text, host_line);
  const size_t first_wait = cut(text, waited_mark);
  const size_t second_wait = cut(text, waited_mark);
  const std::string pieces = expected_lines(block_size, "T", ": ok");
  const std::string flood = expected_lines(tested.flood_lines, "line ", "");
  const auto lines = split_lines(text);

  const size_t last_piece = text.rfind(" ok\n");
  if (host_at != 0) {
    prompt.broken = "device text came before what the host had printed first";
  } else if ((last_piece != std::string::npos && last_piece >= first_wait) ||
             second_wait != text.size()) {
    prompt.broken = "text came after the wait for its kernel had returned";
  }
  if (whole.limit == nullptr)
    whole.broken = unless_none(count_lacking(split_lines(pieces), lines), "lines were torn");
  faithful.broken = unless_none(count_lacking(text, pieces + flood), "bytes were added");
  lossless.broken = unless_none(count_lacking(pieces + flood, text), "bytes were lost");
  if (whole.limit == nullptr && whole.broken.empty() && lossless.broken.empty())
    whole.broken = unless_none(count_lacking(split_lines(flood), lines), "calls were torn");
  harmless.broken = run.first(fact::wrong_results);
  return result;
}

}  // namespace devprint::doctor
