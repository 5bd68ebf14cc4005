#include "opencl/rewrite/source.hpp"

#include <algorithm>
#include <set>

#include "opencl/rewrite/lexer.hpp"

namespace devprint::opencl {
namespace {

using enum token::type;
using name_set = std::set<std::string_view>;

// What a token of a passage is, if it is the word printf.
enum class role : uint8_t { none, call, call_in_own_macro, prototype, condition };

role role_of(const passage& where, size_t index) {
  if (where.at(index) != "printf") return role::none;
  const std::string_view directive = where.directive();
  if (directive.starts_with("if") || directive.starts_with("elif")) return role::condition;
  if (where.is_directive && (directive != "define" || index == 2)) return role::none;
  if (where.at(index - 1) == "int") return role::prototype;
  if (where.at(index - 1) == "(" && where.at(index - 2) == "int") return role::none;
  return where.is_directive && where.at(2) == "printf" ? role::call_in_own_macro : role::call;
}

// The tokens of a call's first argument, less what is inside parentheses.
std::vector<token> format_of(const passage& where, size_t name) {
  std::vector<token> format;
  if (where.at(name + 1) != "(") return format;
  int depth = 0;
  for (size_t index = name + 2; index < where.tokens.size(); ++index) {
    const std::string_view text = where.at(index);
    if (depth == 0 && (text == "," || text == ")")) break;
    const bool macro_arguments = text == "(" && !format.empty() && format.back().kind == word;
    if (depth == 0 && !macro_arguments) format.push_back(where.tokens[index]);
    if (text == "(") ++depth;
    if (text == ")") --depth;
  }
  return format;
}

bool ends_with_newline(const token& literal) {
  if (literal.kind != string || !literal.text.ends_with("n\"")) return false;
  const std::string_view before = literal.text.substr(0, literal.text.size() - 2);
  const size_t backslashes = before.size() - 1 - before.find_last_not_of('\\');
  return backslashes % 2 == 1;
}

// Whichever way a ?: goes.
bool ends_line(std::span<const token> format) {
  for (size_t index = 1; index < format.size(); ++index) {
    if (format[index].text == ":" && !ends_with_newline(format[index - 1])) return false;
  }
  return !format.empty() && ends_with_newline(format.back());
}

// In a directive, any word may be a parameter.
bool may_be_literal(std::span<const token> format, const passage& where, const name_set& macros) {
  return std::ranges::all_of(format, [&](const token& each) {
    if (each.kind != word) return each.kind == string || each.text == "#";
    return where.is_directive || format.size() > 1 || macros.contains(each.text);
  });
}

// Only the main source can be edited, and not its headers or options.
survey survey_passage(const passage& where, const name_set& macros, bool is_editable) {
  survey found;
  found.sizes = measure_calls(where);
  for (size_t index = 0; index < where.tokens.size(); ++index) {
    const role use = role_of(where, index);
    if (use == role::condition) found.obstacle = "it tests whether printf is a macro";
    if (use == role::call_in_own_macro && !is_editable)
      found.obstacle = "one of its headers defines printf as a macro";
    if (use != role::call && use != role::call_in_own_macro) continue;
    const std::vector<token> format = format_of(where, index);
    found.prints = true;
    if (!ends_line(format)) found.leaves_lines_open = true;
    if (where.at(index + 1) == ")" && where.at(index + 2) == "(")
      found.obstacle = "one of its calls is written (printf)(...)";
    if (!may_be_literal(format, where, macros))
      found.obstacle = "one of its formats is not a string literal";
  }
  return found;
}

// An #undef would take away the macro that adds the tags, unless a #define comes right after it.
bool undefines_printf(std::span<const passage> passages) {
  bool undefined = false;
  for (const passage& each : passages) {
    if (each.tokens.empty()) continue;
    if (undefined && (each.directive() != "define" || each.at(2) != "printf")) return true;
    undefined = each.directive() == "undef" && each.at(2) == "printf";
  }
  return undefined;
}

}  // namespace

survey survey_source(std::string_view source, std::string_view options,
                     std::span<const header> embedded) {
  const included headers = read_includes(source, options, embedded);
  std::vector<passage> passages = lex(source);
  const size_t editable = passages.size();
  for (const std::string& text : headers.texts)
    std::ranges::move(lex(text), std::back_inserter(passages));

  survey found;
  found.prints = !headers.is_complete;  // a header that we cannot read may
  name_set macros;
  for (const passage& each : passages) {
    if (each.directive() == "define") macros.insert(each.at(2));
  }
  const std::vector<std::string> definitions = option_values(options, "-D");
  for (const std::string_view definition : definitions) {
    const size_t equals = std::min(definition.find('='), definition.size());
    macros.insert(definition.substr(0, equals));
    std::ranges::move(lex(definition.substr(equals)), std::back_inserter(passages));
  }
  for (size_t index = 0; index < passages.size(); ++index)
    found.merge(survey_passage(passages[index], macros, index < editable));
  if (undefines_printf(passages)) found.obstacle = "it has #undef printf";
  return found;
}

std::string tag_source(std::string_view source, std::string_view marker, dialect target) {
  std::string result = preamble(source, marker, target);
  const char* copied = without_byte_order_mark(source).begin();
  for (const passage& each : lex(source)) {
    for (size_t index = 0; index < each.tokens.size(); ++index) {
      const role use = role_of(each, index);
      if (use != role::prototype && use != role::call_in_own_macro) continue;
      result.append(copied, each.at(index).begin());
      result += use == role::prototype ? "(printf)" : "__devprint_printf";
      copied = each.at(index).end();
    }
  }
  return result.append(copied, source.end());
}

}  // namespace devprint::opencl
