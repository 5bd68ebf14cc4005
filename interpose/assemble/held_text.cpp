#include "assemble/held_text.hpp"

#include <array>
#include <system_error>
#include <utility>

#include "support/notice.hpp"
#include "support/put.hpp"

namespace devprint {
namespace {

// The sizes and the text follow it.
struct piece_header {
  uint64_t position;
  uint64_t site;
  lane_mask lanes;
  uint64_t text_size : 56;
  uint64_t lane_count : 7;
  uint64_t has_long_records : 1;

  [[nodiscard]] size_t sizes_size() const {
    return lane_count * (has_long_records != 0 ? sizeof(size_t) : 1);
  }
};

}  // namespace

held_text::~held_text() {
  store_.memory_ -= capacity_;
  --store_.texts_;
  forget_file();
}

void held_text::forget_file() {
  if (std::exchange(last_extent_, {}).size != 0 && --store_.spilled_texts_ == 0)
    store_.file_.clear();
}

void held_text::set_capacity(size_t capacity) {
  auto larger = capacity != 0 ? std::make_unique_for_overwrite<char[]>(capacity) : nullptr;
  if (larger != nullptr && size_ > sizeof(extent)) std::memcpy(larger.get(), bytes_.get(), size_);
  bytes_ = std::move(larger);
  store_.memory_ += capacity - std::exchange(capacity_, capacity);
}

bool held_text::write_to_file() {
  if (size_ == sizeof(extent)) return true;
  std::memcpy(bytes_.get(), &last_extent_, sizeof last_extent_);
  try {
    const extent written{store_.file_.append({bytes_.get(), size_}), size_};
    if (std::exchange(last_extent_, written).size == 0) ++store_.spilled_texts_;
  } catch (const std::system_error& error) {
    notice("{}; long lines may be split", error.what());
    return false;
  }
  size_ = sizeof(extent);
  return true;
}

bool held_text::spill() {
  if (!write_to_file()) return false;
  set_capacity(0);
  return true;
}

// Returns where its sizes go.
char* held_text::add_piece(const piece& shape, size_t text_size) {
  piece_header header{shape.position, shape.site, shape.lanes, 0, 0, 0};
  header.text_size = text_size & ((uint64_t{1} << 56) - 1);
  header.lane_count = count_lanes(shape.lanes) & 127;
  header.has_long_records = shape.has_long_records ? 1 : 0;
  const size_t needed = sizeof header + header.sizes_size() + text_size;
  if (size_ + needed > capacity_) {
    // Past the cap, a text that has its share empties its buffer into the file and fills it again.
    if (store_.memory_ > store_.memory_cap_ && size_ > store_.memory_cap_ / store_.texts_ / 2)
      write_to_file();
    // Most lines that have a second piece have a third.
    if (size_ + needed > capacity_) set_capacity((size_ + needed) * (capacity_ != 0 ? 3 : 2) / 2);
  }
  char* const start = &bytes_[std::exchange(size_, size_ + needed)];
  std::memcpy(start, &header, sizeof header);
  return start + sizeof header;
}

void held_text::append(uint64_t position, const record_list& records, const record_batch& batch,
                       lane_mask lanes) {
  const std::span<const size_t> offsets = records.offsets_of(batch);
  std::array<size_t, most_lanes> sizes;   // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::array<size_t, most_lanes> starts;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t count = 0;
  size_t total = 0;
  size_t size_bits = 0;
  const size_t* offset = offsets.data();
  for_each_lane(batch.lanes, [&](uint32_t lane) {
    if ((lanes & only_lane(lane)) != 0) {
      starts[count] = offset[0];
      sizes[count++] = offset[1] - offset[0];
      total += offset[1] - offset[0];
      size_bits |= offset[1] - offset[0];
    }
    ++offset;
  });

  const bool is_long = size_bits > UINT8_MAX;
  char* to = add_piece({position, batch.from.site, lanes, is_long, nullptr, {}}, total);
  if (is_long) {
    to = put(to, {reinterpret_cast<const char*>(sizes.data()), count * sizeof(size_t)});
  } else {
    for (size_t at = 0; at < count; ++at) *to++ = static_cast<char>(sizes[at]);
  }
  if (lanes == batch.lanes) {
    records.text_between(offsets.front(), offsets.back()).copy(to, total);
    return;
  }
  for (size_t at = 0; at < count; ++at)
    to = put(to, records.text_between(starts[at], starts[at] + sizes[at]));
}

void held_text::reset(uint64_t position, lane_mask lanes) {
  size_ = sizeof(extent);
  forget_file();
  set_capacity(0);
  std::fill_n(add_piece({position, 0, lanes, false, nullptr, {}}, 0), count_lanes(lanes), 0);
}

held_text::reader::reader(const held_text& text) : text_(&text) {
  for (extent at = text.last_extent_; at.size != 0;) {
    extents_.push_back(at);
    text.store_.file_.read(at.offset, {reinterpret_cast<char*>(&at), sizeof at});
  }
}

bool held_text::reader::next(piece& found) {
  if (rest_.empty() && !extents_.empty()) {
    loaded_.resize(extents_.back().size);
    text_->store_.file_.read(extents_.back().offset, loaded_);
    extents_.pop_back();
    rest_ = std::string_view(loaded_.data(), loaded_.size()).substr(sizeof(extent));
  }
  if (rest_.empty()) {
    if (std::exchange(has_reached_memory_, true) || text_->size_ == sizeof(extent)) return false;
    rest_ = std::string_view(text_->bytes_.get(), text_->size_).substr(sizeof(extent));
  }
  piece_header header{};
  std::memcpy(&header, rest_.data(), sizeof header);
  const size_t text_start = sizeof header + header.sizes_size();
  found = {header.position,       header.site,
           header.lanes,          header.has_long_records != 0,
           &rest_[sizeof header], {rest_.data() + text_start, header.text_size}};
  rest_.remove_prefix(text_start + header.text_size);
  return true;
}

}  // namespace devprint
