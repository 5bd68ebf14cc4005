// A ring, as one of the pipeline's sources.
#pragma once

#include "core/source.hpp"
#include "sources/ring/drain.hpp"

namespace devprint {

// Thread-safe. It knows no runtime, and so cannot tell when kernels have finished.
class ring_source : public source, public std::enable_shared_from_this<ring_source> {
 public:
  ring_source(drain& workers, launch_table& launches, const void* context, int32_t device)
      : drain_(workers),
        launches_(launches),
        reader_(std::make_shared<ring_reader>(workers.output().new_source(device), launches,
                                              context)) {}

  [[nodiscard]] ring_reader& reader() const { return *reader_; }

  // From the one to the other, it is polled.
  void attach();
  void detach();

  activity poll() override {
    launches_.catch_up();
    return drain_.poll(reader_);
  }
  void flush() override { drain_.catch_up(reader_, writers::running); }
  uint64_t arrivals() override;
  void finish(bool have_kernels_finished) override;

  // For when no kernel will write again: passes on what can be saved, and ends every line.
  void deliver_all(launch_state state);
  void report_dropped() const;

 private:
  drain& drain_;
  launch_table& launches_;
  drain::ring_pointer reader_;
};

}  // namespace devprint
