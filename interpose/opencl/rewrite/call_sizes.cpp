#include "opencl/rewrite/call_sizes.hpp"

#include <algorithm>
#include <charconv>

namespace devprint::opencl {
namespace {

// `spec` follows a conversion's 'v'. What it leaves to another literal counts as the most.
size_t vector_bytes(std::string_view spec, size_t elements) {
  spec.remove_prefix(spec.find_first_not_of("0123456789"));
  if (spec.starts_with("hh")) return elements;
  if (spec.starts_with("hl")) return 4 * elements;
  return (spec.starts_with('h') ? 2 : 8) * elements;
}

void add_conversions(std::string_view literal, call_sizes& format) {
  for (size_t at = literal.find('%'); at != std::string_view::npos;
       at = literal.find('%', at + 1)) {
    at = literal.find_first_not_of("-+ #.0123456789", at + 1);  // at worst, the closing quote
    uint8_t elements = literal[at] == '%' ? 0 : 1;
    if (literal[at] == 's') ++format.most_strings;
    if (literal[at] == 'v') {
      elements = 16;
      std::from_chars(&literal[at + 1], literal.end(), elements);
      format.widest_vector =
          std::max(format.widest_vector, vector_bytes(literal.substr(at + 1), elements));
    }
    format.most_values += elements;
  }
}

// Of adjacent literals, which may have macros among them. An escape counts as it is written.
call_sizes measure_literals(std::span<const token> tokens, bool follows_printf) {
  call_sizes sizes;
  size_t bytes = 1;
  for (const token& each : tokens) {
    if (each.kind != token::type::string) continue;
    bytes += each.text.size() - 2;
    add_conversions(each.text, sizes);
  }
  if (sizes.most_values == 0 && !follows_printf) {
    sizes.longest_string = bytes;
  } else {
    sizes.longest_format = bytes + 8 * sizes.most_values;
    if (sizes.most_strings != 0) sizes.longest_format_with_strings = sizes.longest_format;
  }
  return sizes;
}

}  // namespace

void call_sizes::merge(const call_sizes& other) {
  for (const auto size : {&call_sizes::most_values, &call_sizes::most_strings,
                          &call_sizes::widest_vector, &call_sizes::longest_format,
                          &call_sizes::longest_format_with_strings, &call_sizes::longest_string})
    this->*size = std::max(this->*size, other.*size);
}

size_t call_sizes::longest_call() const {
  constexpr size_t margin = 8;  // NVIDIA's driver has been seen to add 3 bytes to a call
  return std::max(longest_format + margin,
                  longest_format_with_strings + most_strings * (longest_string + margin));
}

call_sizes measure_calls(const passage& where) {
  call_sizes sizes;
  const std::span tokens(where.tokens);
  for (size_t start = 0, end = 0; end <= tokens.size(); ++end) {
    if (end < tokens.size() && tokens[end].kind != token::type::other) continue;
    const bool follows_printf = where.at(start - 2) == "printf" && where.at(start - 1) == "(";
    sizes.merge(measure_literals(tokens.subspan(start, end - start), follows_printf));
    start = end + 1;
  }
  return sizes;
}

}  // namespace devprint::opencl
