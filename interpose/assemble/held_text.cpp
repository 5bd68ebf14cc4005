#include "assemble/held_text.hpp"

#include <cstring>
#include <utility>

namespace devprint {
namespace {

// In the file. The size of each lane's text follows, and then the texts.
struct piece_header {
  uint64_t position;
  uint64_t site;
  lane_mask lanes;
};

// Stands for a size that follows in a word. Any other takes a byte.
constexpr unsigned char long_size = UINT8_MAX;

template <class T>
void append_bytes(text_buffer& to, const T& value) {
  std::memcpy(extend(to, sizeof value), &value, sizeof value);
}

template <class T>
T take_bytes(std::string_view& from) {
  T value{};
  from.remove_prefix(from.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

}  // namespace

void held_text::append(const text_store::page_pointer& page, const record_batch& batch,
                       lane_mask lanes) {
  if (count_ < first_parts_.size()) {
    first_parts_[count_] = {page, &batch, lanes};
  } else {
    later_parts_.push_back({page, &batch, lanes});
    store_.charge(*page, 2 * sizeof(part));
  }
  ++count_;
}

piece held_text::piece_at(size_t index) const {
  const auto& [page, batch, lanes] =
      index < first_parts_.size() ? first_parts_[index] : later_parts_[index - first_parts_.size()];
  const record_list& records = page->records;
  return {page->first_position + static_cast<uint64_t>(batch - records.batches().data()),
          batch->from.site,
          lanes,
          batch->lanes,
          records.offsets_of(*batch).data(),
          records.all_text()};
}

void held_text::drop_parts() {
  first_parts_ = {};
  later_parts_ = std::vector<part>();
  count_ = 0;
}

void held_text::forget_file() {
  if (std::exchange(last_extent_, {}).size != 0 && --store_.spilled_texts_ == 0)
    store_.file_.clear();
}

void held_text::clear() {
  drop_parts();
  forget_file();
}

void held_text::encode(text_buffer& to) const {
  append_bytes(to, last_extent_);
  for (size_t index = 0; index < count_; ++index) {
    const piece each = piece_at(index);
    append_bytes(to, piece_header{each.position, each.site, each.lanes});
    each.for_each(all_lanes, [&](uint32_t /*lane*/, std::string_view call) {
      to.push_back(static_cast<char>(std::min<size_t>(call.size(), long_size)));
      if (call.size() >= long_size) append_bytes(to, call.size());
    });
    if (each.lanes == each.recorded) {
      devprint::append(
          to, each.text.substr(0, each.offsets[count_lanes(each.lanes)]).substr(each.offsets[0]));
    } else {
      each.for_each(all_lanes,
                    [&](uint32_t /*lane*/, std::string_view call) { devprint::append(to, call); });
    }
  }
}

void held_text::spill(std::span<held_text* const> texts) {
  constexpr size_t write_size = 1 << 20;
  text_buffer bytes;
  std::vector<std::pair<held_text*, size_t>> sizes;  // of those in `bytes`
  for (size_t index = 0; index < texts.size(); ++index) {
    held_text& next = *texts[index];
    if (next.count_ != 0) {
      const size_t start = bytes.size();
      next.encode(bytes);
      sizes.emplace_back(&next, bytes.size() - start);
    }
    if (sizes.empty() || (bytes.size() < write_size && index + 1 < texts.size())) continue;
    off_t offset = next.store_.file_.append(view(bytes));
    for (const auto& [text, size] : sizes) {
      if (!text->has_spilled()) ++text->store_.spilled_texts_;
      text->last_extent_ = {std::exchange(offset, offset + static_cast<off_t>(size)), size};
      text->drop_parts();
    }
    bytes.clear();
    sizes.clear();
  }
}

held_text::reader::reader(const held_text& text) : text_(&text) {
  for (extent at = text.last_extent_; at.size != 0;) {
    extents_.push_back(at);
    text.store_.file_.read(at.offset, {reinterpret_cast<char*>(&at), sizeof at});
  }
}

void held_text::reader::decode(piece& found) {
  const auto header = take_bytes<piece_header>(undecoded_);
  offsets_.resize(count_lanes(header.lanes) + 1);
  for (size_t at = 1; at < offsets_.size(); ++at) {
    const auto size = static_cast<unsigned char>(undecoded_.front());
    undecoded_.remove_prefix(1);
    offsets_[at] = offsets_[at - 1] + (size != long_size ? size : take_bytes<size_t>(undecoded_));
  }
  found = {header.position, header.site, header.lanes, header.lanes, offsets_.data(), undecoded_};
  undecoded_.remove_prefix(offsets_.back());
}

bool held_text::reader::next(piece& found) {
  if (undecoded_.empty() && !extents_.empty()) {
    loaded_.resize(extents_.back().size);
    text_->store_.file_.read(extents_.back().offset, loaded_);
    extents_.pop_back();
    undecoded_ = std::string_view(loaded_.data(), loaded_.size()).substr(sizeof(extent));
  }
  if (!undecoded_.empty()) {
    decode(found);
  } else if (next_part_ < text_->count_) {
    found = text_->piece_at(next_part_++);
  } else {
    return false;
  }
  return true;
}

}  // namespace devprint
