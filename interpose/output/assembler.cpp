#include "output/assembler.hpp"

#include <algorithm>
#include <bit>
#include <queue>

namespace devprint {
namespace {

constexpr size_t write_size = 256 << 10;

// When the oldest line has waited its longest, the open lines this old are given up with it. The
// margin takes in a shared line whose records arrived over a short time.
constexpr assembler::duration stale_age = std::chrono::milliseconds(2500);

// Merges the records of shared lines back into arrival order.
class arrival_merge {
 public:
  void add(const fragment& text) { push(fragment::reader(text)); }

  template <class Emit>
  void emit_before(uint64_t arrival, Emit emit) {
    while (!heads_.empty() && heads_.top().piece.arrival < arrival) {
      const head oldest = heads_.top();
      heads_.pop();
      emit(oldest.piece.text);
      push(oldest.rest);
    }
  }

 private:
  struct head {
    fragment::piece piece;
    fragment::reader rest;
    bool operator<(const head& other) const { return piece.arrival > other.piece.arrival; }
  };

  void push(fragment::reader rest) {
    if (rest.done()) return;
    const fragment::piece piece = rest.next();
    heads_.push({piece, rest});
  }

  std::priority_queue<head> heads_;
};

}  // namespace

size_t assembler::block_hash::operator()(const block_id& id) const {
  constexpr uint64_t odd = 0x9E3779B97F4A7C15;
  return (id.source * odd + id.launch) * odd + id.index;
}

uint64_t assembler::block::oldest_open_arrival() {
  for (; closed_openings < openings.size(); ++closed_openings) {
    const opening oldest = openings[closed_openings];
    const line* current = open[oldest.thread];
    if (current == nullptr || current->text.first_arrival() != oldest.arrival) continue;
    if (closed_openings > openings.size() / 2) {
      openings.erase(openings.begin(), openings.begin() + static_cast<ptrdiff_t>(closed_openings));
      closed_openings = 0;
    }
    return oldest.arrival;
  }
  openings.clear();
  closed_openings = 0;
  return never;
}

void assembler::add(const record_list& records) {
  if (lines_.empty() && records.all_end_lines()) {
    if (!records.all_text().empty()) write_(records.all_text());
    return;
  }
  block_id id;
  block* owner = nullptr;
  records.visit(
      [&](const block_id& next) {
        id = next;
        owner = nullptr;
      },
      [&](uint32_t thread, std::string_view text) {
        if (owner == nullptr) {
          owner = &blocks_[id];
          owner->id = id;
        }
        add_record(*owner, thread, text);
      });
  release_ready_front();
  if (memory() > memory_cap_) relieve_memory();
  flush();
}

// A record is never split, even at a newline inside it: stock printf keeps a call together.
void assembler::add_record(block& owner, uint32_t thread, std::string_view text) {
  const uint64_t arrival = arrivals_++;
  const bool ends_line = text.back() == '\n';
  const bool leads_with_newline = text.front() == '\n';
  line* current = thread < owner.open.size() ? owner.open[thread] : nullptr;

  // A thread that writes "\nvalue %d" ends each of its lines by beginning the next.
  if (current != nullptr && current->leads_with_newline && leads_with_newline && !ends_line) {
    close(*current);
    current = nullptr;
  }
  if (current == nullptr) {
    current = &lines_.emplace_back(&owner, arrival, now_, thread);
    current->leads_with_newline = leads_with_newline;
    current->open = !ends_line;
    ++owner.held_lines;
    if (current->open) {
      if (thread >= owner.open.size()) owner.open.resize(std::bit_ceil(size_t{thread} + 1));
      owner.open[thread] = current;
      owner.openings.push_back({arrival, thread});
    }
  } else if (ends_line) {
    close(*current);
  }
  heap_bytes_ -= current->text.heap_bytes();
  current->text.add(arrival, text);
  heap_bytes_ += current->text.heap_bytes();
}

void assembler::close(line& held) {
  held.open = false;
  held.owner->open[held.thread] = nullptr;
}

bool assembler::is_ready(line& held) {
  return !held.open && held.owner->oldest_open_arrival() > held.text.last_arrival();
}

void assembler::release_ready_front() {
  while (!lines_.empty() && is_ready(lines_.front())) {
    emit_whole(lines_.front());
    drop(lines_.front());
    lines_.pop_front();
  }
}

void assembler::tick(duration elapsed) {
  now_ += elapsed;
  if (lines_.empty()) return;
  line& oldest = lines_.front();
  if (lines_.size() == 1) {
    // Nothing waits behind a lone line, so it is shown as it grows and may stay open for ever.
    if (!oldest.shown && now_ - oldest.held_since < show_lone_line_after) return;
    emit_whole(oldest);
    oldest.shown_newline = has_newline(oldest);
    heap_bytes_ -= oldest.text.heap_bytes();
    oldest.text.forget_text();
    oldest.shown = true;
    oldest.held_since = now_;
  } else if (now_ - oldest.held_since >= longest_hold) {
    const auto fresh = std::ranges::find_if(lines_, [&](const line& held) { return now_ - held.held_since < stale_age; });
    give_up_before(fresh == lines_.end() ? never : fresh->text.first_arrival());
  }
  flush();
}

void assembler::settle(const judge& state_of) {
  if (lines_.empty()) return;
  sweep([&](block& owner) { return state_of(owner.id); }, 0);
  flush();
}

// Writes every line that began before `arrival`, whether or not it has closed.
void assembler::give_up_before(uint64_t arrival) {
  sweep([&](block& owner) { return owner.oldest_open_arrival() < arrival ? launch_state::finished : launch_state::running; },
        arrival);
}

// Whole lines overtake open ones first. Only if that frees too little are open lines given up.
void assembler::relieve_memory() {
  sweep([](block&) { return launch_state::unknown; }, 0);
  while (memory() > memory_cap_ - memory_cap_ / 8) {
    give_up_before(lines_[lines_.size() / 4].text.first_arrival() + 1);
  }
}

// Writes the lines that their block's state lets go, and the lines begun before `overdue`.
void assembler::sweep(const std::function<launch_state(block&)>& state_of, uint64_t overdue) {
  for (auto& [id, owner] : blocks_) {
    owner.state = state_of(owner);
    owner.shared_from = never;
    if (owner.state != launch_state::finished) continue;
    for (const line* held : owner.open) {
      // A thread that prints newlines of its own is not sharing a line, though it leaves one open.
      if (held != nullptr && !has_newline(*held)) {
        owner.shared_from = std::min(owner.shared_from, held->text.first_arrival());
      }
    }
  }

  arrival_merge shared;
  const auto emit_text = [this](std::string_view text) { emit(text); };
  for (line& held : lines_) {
    const launch_state state = held.owner->state;
    held.released = state >= launch_state::finished || held.text.first_arrival() < overdue ||
                    (state == launch_state::unknown && is_ready(held));
    if (!held.released) continue;
    shared.emit_before(held.text.first_arrival(), emit_text);
    if (held.text.last_arrival() >= held.owner->shared_from) {
      shared.add(held.text);
    } else {
      emit_whole(held);
    }
  }
  shared.emit_before(never, emit_text);

  for (line& held : lines_) {
    if (held.released) drop(held);
  }
  std::erase_if(lines_, [](const line& held) { return held.released; });
  for (line& held : lines_) {
    if (held.open) held.owner->open[held.thread] = &held;  // erasing has moved it
  }
  release_ready_front();
}

bool assembler::has_newline(const line& held) {
  for (fragment::reader pieces(held.text); !pieces.done();) {
    if (pieces.next().text.find('\n') != std::string_view::npos) return true;
  }
  return held.shown_newline;
}

void assembler::emit_whole(const line& held) {
  for (fragment::reader pieces(held.text); !pieces.done();) emit(pieces.next().text);
}

// Prefers to write up to a line's end, so that other writers to the same file cannot split a line.
void assembler::emit(std::string_view text) {
  append(output_, text);
  if (output_.size() >= (text.back() == '\n' ? write_size : 4 * write_size)) flush();
}

void assembler::drop(line& held) {
  if (held.open) close(held);
  heap_bytes_ -= held.text.heap_bytes();
  if (--held.owner->held_lines == 0) blocks_.erase(block_id(held.owner->id));
}

void assembler::flush() {
  if (output_.size() == 0) return;
  write_(view(output_));
  output_.clear();
}

size_t assembler::memory() const {
  // With their shares of the block's two vectors, and of the map.
  constexpr size_t per_line = sizeof(line) + 4 * sizeof(block::opening);
  constexpr size_t per_block = 2 * sizeof(block);
  return lines_.size() * per_line + blocks_.size() * per_block + heap_bytes_;
}

}  // namespace devprint
