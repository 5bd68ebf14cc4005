#include "sources/messages/decoder.hpp"

#include <fmt/compile.h>

#include "core/level_names.hpp"

namespace devprint {
namespace {

using wire::label;

// The coordinates are written as --block and --thread take them.
void write_log_heading(const origin& block, uint32_t thread, token_reader& tokens,
                       text_buffer& out) {
  const uint32_t line_number = tokens.head().value;
  token_reader rest = tokens;
  rest.skip();
  const std::string_view path = rest.text(rest.head());
  fmt::format_to(fmt::appender(out), FMT_COMPILE("[{}] {}:{} "),
                 level_names[std::min(static_cast<size_t>(block.level), level_names.size() - 1)],
                 path.substr(path.rfind('/') + 1), line_number);
  if (block.source == 0) return append(out, "host: ");
  const origin from = block.with_thread(thread);
  const auto [block_x, block_y, block_z] = from.block_coordinates();
  const auto [x, y, z] = from.thread_coordinates();
  fmt::format_to(fmt::appender(out), FMT_COMPILE("block {},{},{} thread {},{},{}: "), block_x,
                 block_y, block_z, x, y, z);
}

}  // namespace

void decoder::add_record(origin block, uint32_t thread, const whole_message& message,
                         record_list& records) {
  block.which = message.label.has(label::to_stderr) ? stream::err : stream::out;
  block.level = std::min(message.label.log_level(), wire::level::none);
  records.set_origin(block);
  token_reader tokens(message.words);
  text_buffer& text = records.text();
  ending end = ending::at_newline;
  if (message.label.has(label::is_stream)) {
    renderer_.render_insertions(tokens, message.state, text);
    end = message.label.has(label::closes) ? ending::closed : ending::open;
  } else if (message.label.has(label::is_printf)) {
    column arguments(message.words, 1);
    printf_formats_.take_format(arguments).render(arguments, text);
  } else {
    if (message.label.has(label::is_log)) write_log_heading(block, thread, tokens, text);
    renderer_.render_value(tokens, text);
  }
  if (message.label.has(label::adds_newline)) text.push_back('\n');
  records.end_record(thread, end);
}

}  // namespace devprint
