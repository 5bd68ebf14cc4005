// The attributes in a cubin's .nv.info sections, which tell the driver what each function needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/bytes.hpp"

namespace devprint::cuda {

struct nv_attribute {
  enum class name : uint8_t {
    externs = 0x0f,         // the symbols that the driver is to supply
    frame_size = 0x11,      // a function's symbol, and bytes
    min_stack_size = 0x12,  // a kernel's symbol, and bytes
    register_count = 0x2f,  // a function's symbol, and registers
  };
  static constexpr uint8_t sized_format = 4;

  struct head {
    uint8_t format;
    name id;
    uint16_t size;  // in the other formats, the value itself
  };

  head start;
  std::string value;

  [[nodiscard]] bool is(name id) const { return start.id == id && start.format == sized_format; }
  [[nodiscard]] size_t word_count() const { return value.size() / sizeof(uint32_t); }
  [[nodiscard]] uint32_t word(size_t index) const {
    return read_at<uint32_t>(value, index * sizeof(uint32_t));
  }
  void set_word(size_t index, uint32_t word) { write_at(value, index * sizeof word, word); }

  void append_to(std::string& section) const {
    head current = start;
    if (start.format == sized_format) current.size = static_cast<uint16_t>(value.size());
    section += bytes_of(current);
    section += value;
  }
};

inline std::vector<nv_attribute> parse_nv_info(std::string_view section) {
  std::vector<nv_attribute> attributes;
  while (!section.empty()) {
    const auto head = read_at<nv_attribute::head>(section, 0);
    if (head.format > nv_attribute::sized_format)
      throw refusal("it has an attribute of unknown format");
    const size_t size = head.format == nv_attribute::sized_format ? head.size : 0;
    attributes.push_back({head, std::string(slice(section, sizeof head, size))});
    section.remove_prefix(sizeof head + size);
  }
  return attributes;
}

}  // namespace devprint::cuda
