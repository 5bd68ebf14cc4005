// Renders single values under a spec, as std::format does. A spec's sizes must be numbers here.
#pragma once

#include <devprint/detail/format_grammar.hpp>

#include "host/text_buffer.hpp"
#include "host/token_reader.hpp"

namespace devprint {

using detail::format_spec;

// Returns false if the type is 'c' and no char has the value.
bool write_integer(const format_spec& spec, wide_integer value, text_buffer& out);
void write_float(const format_spec& spec, float value, text_buffer& out);
void write_float(const format_spec& spec, double value, text_buffer& out);

// Treats the text from `start` on as a string argument. `quote` is for the type '?'.
void finish_text(const format_spec& spec, size_t start, text_buffer& out, char quote = '"');

}  // namespace devprint
