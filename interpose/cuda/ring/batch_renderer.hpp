// Turns the batches of a ring into records.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "cuda/ring/ring_reader.hpp"
#include "host/printf_format.hpp"
#include "output/record.hpp"

namespace devprint::cuda {

// Not thread-safe.
class batch_renderer {
 public:
  // A few bytes of arguments can ask for any amount of text. `make_room` is called to empty
  // `records` whenever they grow large.
  void render(const ring_reader& ring, const claim& taken, record_list& records,
              const std::function<void()>& make_room);

 private:
  const printf_format& take_format(column& from);

  std::unordered_map<std::string, printf_format> formats_;
  size_t cached_bytes_ = 0;
  const decltype(formats_)::value_type* last_ = nullptr;
  text_buffer format_text_;
  std::string key_;
  std::vector<wire::u64> scratch_;
};

}  // namespace devprint::cuda
