#include "opencl/rewrite/lexer.hpp"

#include <algorithm>

namespace devprint::opencl {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

bool is_word_part(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The size of a backslash and the character or line end that it escapes.
size_t escape_size(std::string_view text) { return text.starts_with("\\\r\n") ? 3 : 2; }

// The offset of the first unescaped `closer` or line end after the first character.
size_t find_end(std::string_view text, char closer) {
  size_t at = 1;
  while (at < text.size() && text[at] != closer && !is_line_end(text[at]))
    at += text[at] == '\\' ? escape_size(text.substr(at)) : 1;
  return std::min(at, text.size());
}

// The size of the comment, spliced line end or blank at the front, if there is one.
size_t blank_size(std::string_view text) {
  if (text.starts_with("//")) return find_end(text, '\n');
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.size() > 1 && text[0] == '\\' && is_line_end(text[1])) return escape_size(text);
  return std::string_view(" \t\v\f").find(text[0]) != std::string_view::npos ? 1 : 0;
}

token first_token(std::string_view text) {
  using enum token::type;
  if (text[0] == '"' || text[0] == '\'') {
    const size_t end = find_end(text, text[0]);
    if (end == text.size() || text[end] != text[0]) return {other, text.substr(0, end)};
    return {text[0] == '"' ? string : other, text.substr(0, end + 1)};
  }
  if (!is_word_part(text[0])) return {other, text.substr(0, 1)};
  return {word, {text.begin(), std::ranges::find_if_not(text, is_word_part)}};
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view source) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return source.substr(source.starts_with(mark) ? mark.size() : 0);
}

std::vector<passage> lex(std::string_view source) {
  std::vector<passage> passages(1);
  bool line_is_empty = true;
  for (source = without_byte_order_mark(source); !source.empty();) {
    if (is_line_end(source[0])) {
      if (passages.back().is_directive) passages.emplace_back();
      line_is_empty = true;
      source.remove_prefix(1);
    } else if (const size_t blank = blank_size(source)) {
      source.remove_prefix(blank);
    } else {
      if (line_is_empty && source[0] == '#') passages.emplace_back().is_directive = true;
      line_is_empty = false;
      source.remove_prefix(passages.back().tokens.emplace_back(first_token(source)).text.size());
    }
  }
  return passages;
}

}  // namespace devprint::opencl
