#include "sources/ring/ring_source.hpp"

#include "support/notice.hpp"

namespace devprint {

void ring_source::attach() {
  drain_.attach(reader_);
  drain_.output().add_source(shared_from_this());
  drain_.output().wake();
}

void ring_source::detach() {
  drain_.output().remove_source(*this);
  drain_.detach(*reader_);
}

uint64_t ring_source::arrivals() {
  flush();
  return drain_.inspect([&] { return reader_->cursor(); });
}

void ring_source::deliver_all(launch_state state) {
  drain_.catch_up(reader_, writers::dead);
  drain_.output().settle(reader_->source(), state);
}

void ring_source::report_dropped() const {
  if (reader_->dropped() != 0)
    notice_loss("about {} printf calls were dropped", reader_->dropped());
}

void ring_source::finish(bool have_kernels_finished) {
  // The runtime may yet wait for that kernel, which must not be left waiting for us.
  if (!have_kernels_finished) drain_.inspect([&] { reader_->close(); });
  deliver_all(have_kernels_finished ? launch_state::finished : launch_state::faulted);
  if (!have_kernels_finished)
    notice_loss_text("a kernel was still running at exit; what it prints from now on is lost");
  report_dropped();
}

}  // namespace devprint
