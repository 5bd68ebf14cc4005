#include "binary/spirv_module.hpp"

#include <algorithm>
#include <cstring>

namespace devprint::spirv {
namespace {

constexpr size_t header_words = 5;

void check(bool well_formed) {
  if (!well_formed) throw refusal("its SPIR-V is malformed");
}

void append(words& out, spv::Op op, std::span<const word> operands) {
  if (operands.size() >= spv::OpCodeMask) throw refusal("one of its formats is too long");
  out.push_back(static_cast<word>(operands.size() + 1) << spv::WordCountShift | op);
  out.insert(out.end(), operands.begin(), operands.end());
}

words joined(words front, const words& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace

word instruction::operator[](size_t index) const {
  check(index < operands.size());
  return operands[index];
}

std::span<const word> instruction::from(size_t index) const {
  check(index <= operands.size());
  return operands.subspan(index);
}

words encode(std::string_view text) {
  words result(text.size() / sizeof(word) + 1);
  std::memcpy(result.data(), text.data(), text.size());
  return result;
}

module::module(std::string_view bytes) :words_(bytes.size() / sizeof(word)) {
  check(words_.size() > header_words && bytes.size() % sizeof(word) == 0);
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  check(words_[0] == spv::MagicNumber);
  for (auto rest = std::span(words_).subspan(header_words); !rest.empty();) {
    const size_t size = rest[0] >> spv::WordCountShift;
    check(size != 0 && size <= rest.size());
    instructions_.push_back(
        {static_cast<spv::Op>(rest[0] & spv::OpCodeMask), rest.subspan(1, size - 1)});
    rest = rest.subspan(size);
  }
  for (const instruction& each : instructions_) {
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(each.op, &has_result, &has_type);
    if (has_result) definitions_.emplace(each[has_type ? 1 : 0], &each);
    if (first_type_ == nullptr && each.op >= spv::OpTypeVoid &&
        each.op <= spv::OpTypeForwardPointer)
      first_type_ = &each;
    if (first_function_ == nullptr && each.op == spv::OpFunction) first_function_ = &each;
  }
}

const instruction& module::definition(word id) const {
  const auto found = definitions_.find(id);
  if (found == definitions_.end()) throw refusal("its SPIR-V has an unknown instruction");
  return *found->second;
}

const instruction* module::find(spv::Op op, size_t skipped, const words& operands) const {
  for (const instruction& each : instructions_) {
    if (each.op == op && std::ranges::equal(each.from(skipped), operands)) return &each;
    if (&each == first_function_) break;
  }
  return nullptr;
}

void module::require(spv::Capability capability) {
  const words operands = {capability};
  if (declared_.try_emplace({spv::OpCapability, operands}).second &&
      find(spv::OpCapability, 0, operands) == nullptr)
    insert_before(instructions_.front(), spv::OpCapability, operands);
}

void module::decorate(word id, spv::Decoration decoration, const words& operands) {
  check(first_type_ != nullptr);
  insert_before(*first_type_, spv::OpDecorate, joined({id, decoration}, operands));
}

word module::type(spv::Op op, const words& operands) {
  const auto [known, is_new] = declared_.try_emplace({op, operands});
  if (!is_new) return known->second;
  if (const instruction* own = find(op, 1, operands)) return known->second = (*own)[0];
  check(first_function_ != nullptr);
  known->second = new_id();
  insert_before(*first_function_, op, joined({known->second}, operands));
  return known->second;
}

word module::constant(word type, word value) {
  const auto [known, is_new] = declared_.try_emplace({spv::OpConstant, {type, value}});
  if (is_new) known->second = add_global(spv::OpConstant, type, {value});
  return known->second;
}

word module::add_global(spv::Op op, word type, const words& operands) {
  check(first_function_ != nullptr);
  const word id = new_id();
  insert_before(*first_function_, op, joined({type, id}, operands));
  return id;
}

void module::insert_before(const instruction& place, spv::Op op, const words& operands) {
  append(edits_[&place].before, op, operands);
}

void module::insert_after(const instruction& place, spv::Op op, const words& operands) {
  append(edits_[&place].after, op, operands);
}

void module::replace(const instruction& place, const words& operands) {
  append(edits_[&place].instead, place.op, operands);
}

std::string module::bytes() const {
  words out(words_.begin(), words_.begin() + header_words);
  const edit unchanged;
  for (const instruction& each : instructions_) {
    const auto found = edits_.find(&each);
    const edit& change = found != edits_.end() ? found->second : unchanged;
    std::ranges::copy(change.before, std::back_inserter(out));
    if (change.instead.empty()) append(out, each.op, each.operands);
    std::ranges::copy(change.instead, std::back_inserter(out));
    std::ranges::copy(change.after, std::back_inserter(out));
  }
  return {reinterpret_cast<const char*>(out.data()), out.size() * sizeof(word)};
}

}  // namespace devprint::spirv
