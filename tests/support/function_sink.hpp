// A sink that calls a function.
#pragma once

#include <functional>

#include "sinks/sink.hpp"

namespace devprint::test {

class function_sink final : public sink {
 public:
  explicit function_sink(std::function<void(const line_list&)> receive, bool wants_origins = false)
      : receive_(std::move(receive)), wants_origins_(wants_origins) {}

  void write(const line_list& lines) override { receive_(lines); }
  [[nodiscard]] bool needs_origins() const override { return wants_origins_; }

 private:
  std::function<void(const line_list&)> receive_;
  bool wants_origins_;
};

// Calls use(text, origin) for each line that has an origin.
template <class Use>
void for_each_line(const line_list& lines, Use use) {
  size_t start = 0;
  for (const origin_run& each : lines.origins) {
    use(lines.text.substr(start, each.size), each.from);
    start += each.size;
  }
}

}  // namespace devprint::test
