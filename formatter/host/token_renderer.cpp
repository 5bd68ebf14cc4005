// NOLINTBEGIN(misc-no-recursion): values nest, to token_reader::max_depth
#include "host/token_renderer.hpp"

#include <array>
#include <bit>

namespace devprint {
namespace {

using detail::format_error;
using wire::token;

const char* describe(format_error error) {
#define DEVPRINT_MESSAGE(name, message, ...) message,
  constexpr std::array messages = {"", DEVPRINT_FORMAT_ERRORS(DEVPRINT_MESSAGE, )};
#undef DEVPRINT_MESSAGE
  return messages[static_cast<size_t>(error)];
}

// Makes a default spec give what std::ostream would.
void follow_stream(format_spec& spec, const stream_state& state, token_head head) {
  using enum wire::stream_setting;
  spec.fill[0] = static_cast<char>(state.get(fill));
  spec.align = state.has(left) ? '<' : '>';
  spec.width.value = static_cast<int>(state.get(width));
  const wire::shape shape = head.shape();
  if (shape == wire::floating) {
    spec.type = (state.has(uppercase) ? "GfEG" : "gfeg")[state.get(float_style)];
    spec.precision.value = static_cast<int>(state.get(precision));
    spec.sign = state.has(showpos) ? '+' : '-';
  } else if (shape == wire::integer || (shape == wire::boolean && !state.has(boolalpha))) {
    spec.type = (state.has(uppercase) ? "dXod" : "dxod")[state.get(base)];
    spec.alternate = state.has(showbase);
    if (state.has(showpos) && !state.has(base) && head.kind != token::unsigned_integer)
      spec.sign = '+';
  }
}

bool write_stream_integer(format_spec& spec, wide_integer value, size_t bytes, text_buffer& out) {
  if (spec.type != 'd' && value.negative) {  // shown in two's complement
    const size_t unused_bits =
        8 * (sizeof value.magnitude - std::clamp<size_t>(bytes, 1, sizeof value.magnitude));
    value = {(0 - value.magnitude) << unused_bits >> unused_bits, false};
  }
  spec.alternate = spec.alternate && value.magnitude != 0;
  return write_integer(spec, value, out);
}

// A width is for the whole of a value, and the other settings for its parts too.
stream_state without_width(const stream_state* state) {
  stream_state rest = state != nullptr ? *state : stream_state();
  rest.reset_width();
  return rest;
}

bool is_integer_type(char type) { return type != 0 && type != 's' && type != 'c' && type != '?'; }

}  // namespace

void token_renderer::begin(text_buffer& out) {
  // Kernels can build formats at run time, so there may be no end of them.
  constexpr size_t cache_bytes = 256 << 10;
  if (cached_bytes_ > cache_bytes) {
    last_ = nullptr;
    formats_.clear();
    cached_bytes_ = 0;
  }
  out_ = &out;
  depth_ = 0;
  arguments_.clear();
}

void token_renderer::render_value(token_reader& tokens, text_buffer& out) {
  begin(out);
  write(tokens, {});
}

void token_renderer::render_insertions(token_reader& tokens, stream_state state, text_buffer& out) {
  begin(out);
  write_insertions(tokens, state);
}

void token_renderer::write_insertions(token_reader& tokens, stream_state state) {
  for (token next{}; (next = tokens.peek().kind) != token::end;) {
    if (next == token::setting) {
      state.apply(wire::settings_change::from(tokens.word()));
    } else {
      write(tokens, {.specs = {}, .stream = &state});
      state.reset_width();
    }
  }
  tokens.word();
}

// Returns false if an integer does not fit the type 'c'.
bool token_renderer::write(token_reader& tokens, const style& how) {
  text_buffer& out = *out_;
  if (depth_ >= token_reader::max_depth) {
    append(out, "(devprint: nested too deeply)");
    tokens = token_reader({});
    return true;
  }
  const token_head head = tokens.head();
  // Set in place: copying a spec just after its bytes were written would stall the processor.
  format_spec spec = how.specs.empty() ? format_spec() : how.specs.front();
  if (how.specs.empty() && how.stream != nullptr) follow_stream(spec, *how.stream, head);
  // As in std::format, elements are quoted unless they have a spec.
  const bool quotes = how.is_element && how.specs.empty() &&
                      (head.kind == token::text || head.kind == token::character);
  if (quotes) spec.type = '?';

  const size_t start = out.size();
  bool fits = true;
  switch (head.kind) {
    case token::signed_integer:
    case token::unsigned_integer:
      return how.stream != nullptr
                 ? write_stream_integer(spec, tokens.integer(head), head.detail, out)
                 : write_integer(spec, tokens.integer(head), out);
    case token::float32: write_float(spec, std::bit_cast<float>(head.value), out); return true;
    case token::float64: write_float(spec, std::bit_cast<double>(tokens.word()), out); return true;
    case token::pointer:
      spec.type = spec.type == 'P' ? 'X' : 'x';
      spec.alternate = true;
      return write_integer(spec, {tokens.word(), false}, out);
    case token::boolean:
    case token::character:
      if (is_integer_type(spec.type)) {
        return how.stream != nullptr ? write_stream_integer(spec, {head.value, false}, 1, out)
                                     : write_integer(spec, {head.value, false}, out);
      }
      if (head.kind == token::character) {
        out.push_back(static_cast<char>(head.value));
      } else {
        append(out, head.value != 0 ? "true" : "false");
      }
      break;
    case token::text: append(out, tokens.text(head)); break;
    case token::list:
    case token::tuple:
    case token::format:
    case token::group:
      ++depth_;
      if (head.kind == token::format) {
        write_format(tokens, head.value);
      } else if (head.kind == token::group) {
        write_insertions(tokens, without_width(how.stream));
      } else {
        fits = write_elements(tokens, head, how, spec.type != 'n');
      }
      --depth_;
      break;
    default: break;
  }
  finish_text(spec, start, out, head.kind == token::character ? '\'' : '"');
  return fits;
}

bool token_renderer::write_elements(token_reader& tokens, token_head head, const style& how,
                                    bool brackets) {
  const stream_state unpadded = without_width(how.stream);
  const style element{how.specs.subspan(how.specs.empty() ? 0 : 1),
                      how.stream != nullptr ? &unpadded : nullptr, true};
  bool fits = true;
  if (brackets) out_->push_back(head.kind == token::list ? '[' : '(');
  for (uint32_t at = 0; at < head.value && !tokens.at_end(); ++at) {
    if (at != 0) append(*out_, ", ");
    fits = write(tokens, element) && fits;
  }
  if (brackets) out_->push_back(head.kind == token::list ? ']' : ')');
  return fits;
}

void token_renderer::write_format(token_reader& tokens, uint32_t count) {
  const size_t first = arguments_.size();
  for (; count != 0 && !tokens.at_end(); --count) {
    arguments_.push_back(tokens);
    tokens.skip(depth_);
  }
  const std::string_view text = tokens.text(tokens.head());
  const size_t end = arguments_.size();
  const size_t start = out_->size();
  const brace_format& format = parsed(text, first);
  const format_error error =
      format.error != format_error::none ? format.error : write_fields(format, first);
  if (error != format_error::none) {
    out_->resize(start);
    append(*out_, "devprint: bad format ");
    format_spec quoted;
    quoted.type = '?';
    const size_t text_start = out_->size();
    append(*out_, text);
    finish_text(quoted, text_start, *out_);
    fmt::format_to(fmt::appender(*out_), ": {}; arguments:{}", describe(error),
                   first == end ? " none" : "");
    for (size_t at = first; at < end; ++at) {
      append(*out_, at == first ? " " : ", ");
      token_reader argument = arguments_[at];
      write(argument, {.specs = {}, .is_element = true});
    }
    if (text.ends_with('\n')) out_->push_back('\n');
  }
  arguments_.erase(arguments_.begin() + static_cast<ptrdiff_t>(first), arguments_.end());
}

format_error token_renderer::write_fields(const brace_format& format, size_t first_argument) {
  std::vector<format_spec> resolved;
  for (const brace_format::field& field : format.fields) {
    append(*out_, field.literal);
    if (field.has_dynamic_size) {
      resolved = field.specs;
      for (format_spec& spec : resolved) {
        if (!resolve(spec.width, first_argument) || !resolve(spec.precision, first_argument))
          return format_error::size_out_of_range;
      }
    }
    token_reader argument = arguments_[first_argument + field.argument];
    if (!write(argument, {field.has_dynamic_size ? resolved : field.specs}))
      return format_error::wrong_type;
  }
  append(*out_, format.tail);
  return format_error::none;
}

bool token_renderer::resolve(format_spec::size& size, size_t first_argument) const {
  if (!size.is_index) return true;
  token_reader argument = arguments_[first_argument + static_cast<size_t>(size.value)];
  const wide_integer given = argument.integer(argument.head());
  size = {static_cast<int>(given.magnitude), false};
  return !given.negative && given.magnitude <= format_spec::max_size;
}

// How a format parses depends on its arguments' shapes.
const brace_format& token_renderer::parsed(std::string_view format, size_t first_argument) {
  const size_t count = arguments_.size() - first_argument;
  key_.assign(format);
  for (const token_reader& argument : std::span(arguments_).last(count))
    key_.push_back(static_cast<char>(argument.peek().shape()));
  key_.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (last_ == nullptr || last_->first != key_) {
    const auto [entry, added] = formats_.try_emplace(
        key_, format,
        std::span(reinterpret_cast<const wire::shape*>(key_.data()) + format.size(), count));
    if (added)
      cached_bytes_ +=
          2 * key_.size() + (entry->second.fields.size() + 2) * sizeof(brace_format::field);
    last_ = &*entry;
  }
  return last_->second;
}

}  // namespace devprint
// NOLINTEND(misc-no-recursion)
