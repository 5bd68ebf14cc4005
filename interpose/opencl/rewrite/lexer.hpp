// Splits OpenCL C into preprocessing tokens, finely enough to find its printf calls.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace devprint::opencl {

struct token {
  enum class type : uint8_t { word, string, other };

  type kind;
  std::string_view text;  // within the source
};

// One directive, with its '#', or all the code between two directives.
struct passage {
  bool is_directive = false;
  std::vector<token> tokens;

  // The text of a token, or nothing where there is none.
  [[nodiscard]] std::string_view at(size_t index) const {
    return index < tokens.size() ? tokens[index].text : std::string_view();
  }
  [[nodiscard]] std::string_view directive() const { return is_directive ? at(1) : ""; }
};

std::string_view without_byte_order_mark(std::string_view source);

// Accepts any bytes. A literal that is not closed ends with its line.
std::vector<passage> lex(std::string_view source);

}  // namespace devprint::opencl
