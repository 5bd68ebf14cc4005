// A SPIR-V module that can be searched, and added to. A malformed one gives a refusal.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/bytes.hpp"

namespace devprint::spirv {

using word = uint32_t;
using words = std::vector<word>;

struct instruction {
  spv::Op op;
  std::span<const word> operands;

  // These throw refusal past the end.
  word operator[](size_t index) const;
  [[nodiscard]] std::span<const word> from(size_t index) const;
};

// A literal string's operands.
words encode(std::string_view text);

// Edits take effect in bytes(); searches see the module as it was given.
class module {
 public:
  explicit module(std::string_view bytes);
  module(const module&) = delete;
  module& operator=(const module&) = delete;

  [[nodiscard]] word version() const { return words_[1]; }
  [[nodiscard]] std::span<const instruction> instructions() const { return instructions_; }
  [[nodiscard]] const instruction& definition(word id) const;

  // The first instruction whose operands, after the first `skipped`, are these.
  [[nodiscard]] const instruction* find(spv::Op op, size_t skipped, const words& operands) const;

  word new_id() { return words_[3]++; }
  void require(spv::Capability capability);
  void decorate(word id, spv::Decoration decoration, const words& operands = {});

  // These return the id of an equal declaration if there is one, and otherwise add it.
  word type(spv::Op op, const words& operands);
  word constant(word type, word value);

  // Adds a constant or variable after the module's own, and returns its id.
  word add_global(spv::Op op, word type, const words& operands);

  void insert_before(const instruction& place, spv::Op op, const words& operands);
  void insert_after(const instruction& place, spv::Op op, const words& operands);
  void replace(const instruction& place, const words& operands);

  [[nodiscard]] std::string bytes() const;

 private:
  struct edit {
    words before;
    words instead;
    words after;
  };

  words words_;
  std::vector<instruction> instructions_;
  std::unordered_map<word, const instruction*> definitions_;
  const instruction* first_type_ = nullptr;
  const instruction* first_function_ = nullptr;
  std::map<const instruction*, edit> edits_;
  std::map<std::pair<spv::Op, words>, word> declared_;
};

}  // namespace devprint::spirv
