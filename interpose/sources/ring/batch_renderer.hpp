// Turns the batches of a ring into records and values.
#pragma once

#include <functional>

#include "host/printf_cache.hpp"
#include "sources/messages/decoder.hpp"
#include "sources/ring/ring_reader.hpp"

namespace devprint {

// Not thread-safe.
class batch_renderer {
 public:
  // A few bytes of arguments can ask for any amount of text. `make_room` is called to empty
  // `out` whenever it grows large.
  void render(const ring_reader& ring, const claim& taken, decoded& out,
              const std::function<void()>& make_room);

 private:
  template <class AfterEach>
  void render_printf(const wire::packet_header& header, std::span<const wire::u64> words,
                     record_list& records, AfterEach after_each);

  printf_cache formats_;
  std::vector<wire::u64> scratch_;
  decoder decoder_;
};

}  // namespace devprint
