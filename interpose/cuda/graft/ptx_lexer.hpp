// Splits PTX into tokens.
#pragma once

#include <algorithm>
#include <string_view>

namespace devprint::cuda {

// Yields words and single punctuation marks, as views into the text. Skips comments and strings.
class lexer {
 public:
  explicit lexer(std::string_view text) : rest_(text) {}

  // Empty at the end.
  std::string_view next() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size()));
      if (rest_.starts_with("//")) {
        skip_past("\n", 2);
      } else if (rest_.starts_with("/*")) {
        skip_past("*/", 2);
      } else if (rest_.starts_with('"')) {
        skip_past("\"", 1);
      } else {
        break;
      }
    }
    size_t size = std::min<size_t>(rest_.size(), 1);
    if (size != 0 && is_word(rest_.front())) {
      while (size < rest_.size() && is_word(rest_[size])) ++size;
    }
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return token;
  }

 private:
  static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '%' || c == '.';
  }

  void skip_past(std::string_view end, size_t from) {
    const size_t found = rest_.find(end, from);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  }

  std::string_view rest_;
};

}  // namespace devprint::cuda
