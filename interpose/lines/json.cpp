#include "lines/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "core/level_names.hpp"
#include "support/put.hpp"

namespace devprint {
namespace {

bool is_plain(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x20 && byte < 0x80 && c != '"' && c != '\\';
}

// is_plain() of 16 bytes at once.
bool are_plain(const char* text) {
  using bytes = signed char __attribute__((vector_size(16)));
  bytes chunk;
  std::memcpy(&chunk, text, sizeof chunk);
  const auto special =
      std::bit_cast<std::array<uint64_t, 2>>((chunk < 0x20) | (chunk == '"') | (chunk == '\\'));
  return (special[0] | special[1]) == 0;
}

size_t count_plain(std::string_view text) {
  constexpr size_t chunk = 16;
  size_t count = 0;
  while (count + chunk <= text.size() && are_plain(&text[count])) count += chunk;
  if (count != 0 && count + chunk > text.size() && are_plain(&text[text.size() - chunk]))
    return text.size();
  while (count < text.size() && is_plain(text[count])) ++count;
  return count;
}

// The code point of the multi-byte sequence that begins `text`, and its size. That is 0 if it is
// cut short, overlong, a surrogate or out of range.
std::pair<uint32_t, size_t> decode(std::string_view text) {
  constexpr std::array<uint32_t, 3> lowest = {0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  uint32_t code = lead & (0x7FU >> size);
  for (const char c : text.substr(1, size - 1)) {
    if ((c & 0xC0) != 0x80) return {};
    code = code << 6 | (c & 0x3F);
  }
  if (code < lowest[size - 2] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

void append_escaped(text_buffer& to, uint32_t code) {
  constexpr std::string_view has_letter = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  const size_t found = code < 0x80 ? has_letter.find(static_cast<char>(code)) : has_letter.size();
  if (found < has_letter.size()) {
    to.push_back('\\');
    to.push_back(letters[found]);
  } else {
    fmt::format_to(fmt::appender(to), "\\u{:04x}", code);
  }
}

}  // namespace

bool append_json_string(text_buffer& to, std::string_view text) {
  bool is_valid = true;
  to.push_back('"');
  for (;;) {
    const size_t plain = count_plain(text);
    append(to, text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto [code, size] = decode(text);
    // Some readers, such as Python's splitlines(), end a line at these.
    if (code == 0x85 || code == 0x2028 || code == 0x2029) {
      append_escaped(to, code);
    } else if (size != 0) {
      append(to, text.substr(0, size));
    } else if ((text.front() & 0x80) == 0) {
      append_escaped(to, static_cast<uint32_t>(text.front()));
    } else {
      append(to, "\\ufffd");
      is_valid = false;
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  to.push_back('"');
  return is_valid;
}

pattern json_head() {
  std::string head = R"({{"version":1,"time":{time},"host":{host},"pid":{pid},"rank":{rank},)";
  for (const origin_field& each : origin_fields)
    head += fmt::format(R"("{0}":{{{0}}},)", each.name);
  return pattern(head);
}

void append_json_tail(text_buffer& to, const line& from) {
  if (from.from.which == stream::err) append(to, R"("stream":"stderr",)");
  if (const auto level = static_cast<size_t>(from.from.level); level < level_names.size()) {
    append(to, R"("level":")");
    append(to, level_names[level]);
    append(to, R"(",)");
  }
  if (from.count != 1) fmt::format_to(fmt::appender(to), R"("count":{},)", from.count);
  if (!from.ended) append(to, R"("newline":false,)");
  constexpr std::string_view before = R"("text":")";
  constexpr std::string_view after = "\"}\n";
  if (count_plain(from.text) == from.text.size()) {
    char* const start = extend(to, before.size() + from.text.size() + after.size());
    put(put(put(start, before), from.text), after);
    return;
  }
  append(to, R"("text":)");
  if (!append_json_string(to, from.text)) {
    const std::span bytes(reinterpret_cast<const unsigned char*>(from.text.data()),
                          from.text.size());
    fmt::format_to(fmt::appender(to), R"(,"hex":"{:02x}")", fmt::join(bytes, ""));
  }
  append(to, "}\n");
}

}  // namespace devprint
