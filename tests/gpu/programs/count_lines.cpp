// Checks a flood of lines "N M", where M is N * 3, on stdin: count_lines COUNT PAUSE [SEEN_FILE]
// It stops reading for PAUSE seconds once text begins. SEEN_FILE gets a byte for each N below
// COUNT.
#include <charconv>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <thread>

namespace {

std::optional<size_t> number_of(std::string_view line) {
  const char* const begin = line.data();
  const char* const end = begin + line.size();
  size_t number = 0;
  size_t triple = 0;
  const auto first = std::from_chars(begin, end, number);
  if (first.ec != std::errc() || first.ptr == end || *first.ptr != ' ') return std::nullopt;
  const auto second = std::from_chars(first.ptr + 1, end, triple);
  if (second.ec != std::errc() || second.ptr != end || triple != number * 3) return std::nullopt;
  return number;
}

struct tally {
  std::string seen;
  size_t distinct = 0;
  size_t repeated = 0;
  size_t damaged = 0;
  std::string first_damaged;

  void add(std::string_view line) {
    const auto number = number_of(line);
    if (!number || *number >= seen.size()) {
      if (damaged++ == 0) first_damaged = line.substr(0, 200);
      return;
    }
    ++(seen[*number] == 0 ? distinct : repeated);
    seen[*number] = 1;
  }
};

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  tally lines;
  lines.seen.resize(std::stoul(words[1]));
  std::cin.peek();
  std::this_thread::sleep_for(std::chrono::seconds(std::stoi(words[2])));

  std::string block(1 << 20, '\0');
  std::string text;
  while (const size_t size = std::fread(block.data(), 1, block.size(), stdin)) {
    text.append(block, 0, size);
    size_t begin = 0;
    for (size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1)
      lines.add(std::string_view(text).substr(begin, end - begin));
    text.erase(0, begin);
  }
  if (!text.empty()) lines.add("unfinished: " + text);

  std::cout << lines.distinct << " distinct, " << lines.repeated << " repeated, " << lines.damaged
            << " damaged\n";
  if (lines.damaged != 0) std::cout << "the first: " << lines.first_damaged << '\n';
  if (count > 3) std::ofstream(words[3], std::ios::binary) << lines.seen;
}
