// Prints what devprint makes of a recording (see support/record_idioms.py): replay FILE
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "assemble/assembler.hpp"
#include "core/launch_table.hpp"
#include "support/notice.hpp"

namespace {

using namespace devprint;

// The rest of an event.
std::string text_of(std::istream& event) {
  std::string escaped;
  std::getline(event.ignore(), escaped);
  escaped.pop_back();
  std::string text;
  for (size_t at = 0; at < escaped.size(); ++at) {
    text += escaped[at] != '\\' ? escaped[at]
                                : "\n\r\t\\"[std::string_view("nrt\\").find(escaped[++at])];
  }
  return text;
}

// Plays the parts of the ring and the hooks.
class player {
 public:
  void play(std::istream& event) {
    std::string kind;
    event >> kind;
    if (kind == "call") return call(event);
    if (kind == "host") {
      std::cout << text_of(event);
    } else if (kind == "sleep") {
      constexpr int tick_ms = 5;
      int left = 0;
      for (event >> left; left > 0; left -= tick_ms)
        lines_.tick(std::chrono::milliseconds(tick_ms));
    } else if (kind == "launch") {
      size_t number = 0;
      event >> number;
      const stream_id stream{this, &streams_.at(number), stream_id::sort::non_blocking};
      launches_->end_launch(launches_->begin_launch(stream, {}), stream, true);
    } else {
      launches_->context_finished(this, launches_->now());
      lines_.settle([&](uint16_t /*source*/, uint64_t grid) {
        return launches_->has_finished(this, grid) ? launch_state::finished
                                                   : launch_state::unfinished;
      });
    }
  }

 private:
  void call(std::istream& event) {
    constexpr uint32_t warp_size = 32;
    origin from{.source = 1};
    uint32_t thread = 0;
    lane_mask lanes = 0;
    event >> from.launch >> from.block >> thread >> std::hex >> lanes >> std::dec >> from.site;
    const uint32_t lane = thread % warp_size;
    // Lanes with different formats still make one call, but it has no site.
    if (lane == lowest_lane(lanes)) from_ = from;
    ++from.site;
    from_.site = lane == lowest_lane(lanes) || from_.site == from.site ? from.site : 0;
    texts_.emplace_back(thread, text_of(event));
    if (texts_.size() < count_lanes(lanes)) return;

    record_list records;
    records.set_origin(from_);
    records.begin_call(thread - lane);
    if (const auto ended = launches_->note_grid(this, from.launch, 1))
      records.follow_launch(*ended);
    for (const auto& [its_thread, text] : std::exchange(texts_, {})) {
      append(records.text(), text);
      records.end_record(its_thread);
    }
    lines_.add(records);
  }

  std::array<char, 8> streams_{};
  std::unique_ptr<launch_table> launches_ = std::make_unique<launch_table>();
  origin from_;
  std::vector<std::pair<uint32_t, std::string>> texts_;  // of the call so far
  assembler lines_{[](record_list& written, const late_records& rest) {
                     if (rest) rest(written);
                     std::cout << written.all_text();
                     written.clear();
                   },
                   {}};
};

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  guarded([&] {
    std::ifstream recording(words[1]);
    player events;
    for (std::string line; std::getline(recording, line);) {
      std::istringstream event(line);
      events.play(event);
    }
  });
}
