// A format with {} fields, parsed once for many calls.
#pragma once

#include <devprint/detail/format_grammar.hpp>

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace devprint {

struct brace_format {
  struct field {
    std::string literal;  // comes first
    size_t argument;
    std::vector<detail::format_spec> specs;  // by depth; the deepest may be missing
    bool has_dynamic_size = false;
  };

  brace_format(std::string_view format, std::span<const wire::shape> shapes) {
    error = detail::format_parser(format.begin(), format.end(), shapes.data(),
                                  static_cast<int>(shapes.size()), *this)
                .parse();
  }

  std::vector<field> fields;
  std::string tail;
  detail::format_error error;

  // For the parser.
  void on_literal(const char* begin, const char* end) { tail.append(begin, end); }
  void on_field(int argument) {
    fields.push_back({std::exchange(tail, {}), static_cast<size_t>(argument), {}});
  }
  void on_spec(int depth, const detail::format_spec& spec) {
    field& last = fields.back();
    last.specs.resize(static_cast<size_t>(depth));
    last.specs.push_back(spec);
    last.has_dynamic_size |= spec.width.is_index || spec.precision.is_index;
  }
};

}  // namespace devprint
