// Turns the tokens of a message into text.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "host/brace_format.hpp"
#include "host/spec_format.hpp"
#include "host/stream_state.hpp"

namespace devprint {

// Not thread-safe. A format that does not suit its arguments gives an error and the arguments.
class token_renderer {
 public:
  // One value, as "{}" gives it.
  void render_value(token_reader& tokens, text_buffer& out);
  // Insertions, as a stream in `state` gives them.
  void render_insertions(token_reader& tokens, stream_state state, text_buffer& out);

 private:
  // How to render a value: by `specs`, or else by `stream`.
  struct style {
    std::span<const format_spec> specs;
    const stream_state* stream = nullptr;
    bool is_element = false;
  };

  void begin(text_buffer& out);
  bool write(token_reader& tokens, const style& how);
  bool write_elements(token_reader& tokens, token_head head, const style& how, bool brackets);
  void write_insertions(token_reader& tokens, stream_state state);
  void write_format(token_reader& tokens, uint32_t count);
  detail::format_error write_fields(const brace_format& format, size_t first_argument);
  bool resolve(format_spec::size& size, size_t first_argument) const;
  const brace_format& parsed(std::string_view format, size_t first_argument);

  text_buffer* out_ = nullptr;
  int depth_ = 0;
  std::vector<token_reader> arguments_;  // of the formats being written, outermost first
  std::string key_;
  std::unordered_map<std::string, brace_format> formats_;
  const decltype(formats_)::value_type* last_ = nullptr;
  size_t cached_bytes_ = 0;
};

}  // namespace devprint
