// Wraps the tools' sentences.
#pragma once

#include <string>
#include <string_view>

namespace devprint::cli {

// `text` after `label`, broken at spaces, with its later lines indented to the label's width.
inline std::string paragraph(std::string_view label, std::string_view text) {
  constexpr size_t width = 100;
  const size_t room = width - label.size();
  std::string result(label);
  while (text.size() > room) {
    size_t end = text.rfind(' ', room);
    if (end == std::string_view::npos) end = text.find(' ');
    if (end == std::string_view::npos) break;
    result.append(text.substr(0, end)).append("\n").append(label.size(), ' ');
    text.remove_prefix(end + 1);
  }
  return result.append(text).append("\n");
}

}  // namespace devprint::cli
