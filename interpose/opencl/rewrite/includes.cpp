#include "opencl/rewrite/includes.hpp"

#include <algorithm>
#include <deque>
#include <iomanip>
#include <set>
#include <sstream>

#include "opencl/rewrite/lexer.hpp"
#include "support/read_file.hpp"

namespace devprint::opencl {
namespace {

namespace fs = std::filesystem;

// A name that a macro gives is empty, and so is never found.
std::vector<std::string> included_names(std::string_view source) {
  std::vector<std::string> names;
  for (const passage& each : lex(source)) {
    if (each.directive() != "include" || each.tokens.size() < 3) continue;
    const std::string_view name(each.at(2).begin(), each.tokens.back().text.end());
    const bool is_literal = name.size() > 2 && (name[0] == '"' || name[0] == '<');
    names.emplace_back(is_literal ? name.substr(1, name.size() - 2) : "");
  }
  return names;
}

// Empty if it is in none of the folders.
fs::path find_file(const std::string& name, std::span<const std::string> folders) {
  for (const fs::path folder : folders) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / name, ignored)) return fs::canonical(folder / name, ignored);
  }
  return {};
}

}  // namespace

std::vector<std::string> option_values(std::string_view options, std::string_view flag) {
  std::vector<std::string> values;
  std::istringstream rest{std::string(options)};
  for (std::string word; rest >> std::ws && rest.peek() != EOF;) {
    const auto start = static_cast<size_t>(rest.tellg());
    if (!options.substr(start).starts_with(flag)) {
      rest >> word;
    } else if (rest.ignore(std::ssize(flag)) >> std::quoted(word)) {
      values.push_back(word);
    }
  }
  return values;
}

included read_includes(std::string_view source, std::string_view options,
                       std::span<const header> embedded) {
  // The first is that of the including file.
  std::vector<std::string> folders = {"."};
  std::ranges::move(option_values(options, "-I"), std::back_inserter(folders));
  folders.emplace_back(".");

  included result;
  std::deque<std::pair<std::string, fs::path>> wanted;
  const auto follow = [&](std::string_view text, const fs::path& folder) {
    for (std::string& name : included_names(text)) wanted.emplace_back(std::move(name), folder);
  };
  std::set<fs::path> seen;
  for (follow(source, "."); !wanted.empty(); wanted.pop_front()) {
    const auto& [name, folder] = wanted.front();
    folders[0] = folder;
    if (const auto given = std::ranges::find(embedded, name, &header::name);
        given != embedded.end()) {
      if (seen.insert(name).second) follow(result.texts.emplace_back(given->text), ".");
    } else if (const fs::path file = find_file(name, folders); file.empty()) {
      result.is_complete = false;
    } else if (seen.insert(file).second) {
      follow(result.texts.emplace_back(read_file(file)), file.parent_path());
    }
  }
  return result;
}

}  // namespace devprint::opencl
