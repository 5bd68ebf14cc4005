#include "output/presenter.hpp"

namespace devprint {

void presenter::divert_lines(line_function receive) {
  release();
  receive_ = std::move(receive);
}

void presenter::write(stream which, std::string_view text, origin_runs origins) {
  if (!receive_) return write_(which, text, origins);
  splitters_[static_cast<size_t>(which)].feed(text, origins, [&](const line& each) {
    open_beats_ = 0;
    receive_(each);
  });
}

void presenter::beat() {
  if (++open_beats_ >= 250) release();
}

void presenter::release() {
  open_beats_ = 0;
  for (line_splitter& each : splitters_) each.flush(receive_);
}

}  // namespace devprint
