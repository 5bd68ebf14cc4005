// Lines as JSON objects. docs/options.md describes their keys.
#pragma once

#include <string_view>

#include "lines/line_splitter.hpp"
#include "options/pattern.hpp"

namespace devprint {

// Appends `text` in quotes, with U+FFFD for each byte that is not valid UTF-8. Returns whether it
// had none.
bool append_json_string(text_buffer& to, std::string_view text);

// The pattern that begins each object.
pattern json_head();

// The rest of the object, and a newline.
void append_json_tail(text_buffer& to, const line& from);

}  // namespace devprint
