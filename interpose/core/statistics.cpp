#include "core/statistics.hpp"

#include <algorithm>

#include "options/identity.hpp"
#include "support/notice.hpp"

namespace devprint {

void statistics::count_text(std::string_view text) {
  lines_ += static_cast<uint64_t>(std::ranges::count(text, '\n'));
  bytes_ += text.size();
}

void statistics::count_grafted_module(std::string_view name) { count_module(name, "grafted"); }

void statistics::count_ungrafted_module(std::string_view name, std::string_view reason) {
  count_module(name, fmt::format("not grafted, because {}", reason));
}

void statistics::count_module(std::string_view name, std::string_view outcome) {
  // A compiler may load from a new temporary file each time.
  constexpr size_t most_names = 256;
  const std::lock_guard lock(mutex_);
  std::string entry = fmt::format("from {}: {}", name, outcome);
  if (modules_.size() >= most_names && !modules_.contains(entry))
    entry = fmt::format("from elsewhere: {}", outcome);
  ++modules_[entry];
}

bool statistics::is_empty() const {
  const std::lock_guard lock(mutex_);
  return bytes_ == 0 && silent_modules_ == 0 && modules_.empty();
}

std::string statistics::report() const {
  const identity process = this_process();
  std::string text =
      message("rank {}, pid {}: {}, {}, {}", process.rank, process.pid, counted(lines_, "line"),
              counted(bytes_, "byte"), counted(stalls_, "stall"));
  const std::lock_guard lock(mutex_);
  for (const auto& [entry, count] : modules_)
    text += message("{} {}", counted(count, "module"), entry);
  if (silent_modules_ != 0)
    text += message("{} that cannot print: not grafted", counted(silent_modules_, "module"));
  return text;
}

}  // namespace devprint
