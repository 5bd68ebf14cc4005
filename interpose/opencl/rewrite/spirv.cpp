#include "opencl/rewrite/spirv.hpp"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <array>

#include "binary/spirv_module.hpp"
#include "opencl/tag.hpp"

namespace devprint::opencl {
namespace {

using namespace spirv;

[[noreturn]] void reject_format() { throw refusal("one of its formats is not a constant"); }

// Makes the tagged counterpart of a pointer to a format, by copying the instructions that lead from
// the string to the pointer. An optimiser merges calls, so these include OpSelect and OpPhi.
class format_tagger {
 public:
  format_tagger(module& target, std::string_view marker)
      : module_(target), prefix_(std::string(marker).append(tag_conversions)) {}

  word tagged(word pointer, int depth = 0) {
    constexpr int deepest = 200;
    if (const auto known = copies_.find(pointer); known != copies_.end()) return known->second;
    if (depth == deepest) reject_format();
    const instruction& original = module_.definition(pointer);
    if (original.op == spv::OpVariable) return copies_[pointer] = copy_string(original);

    const bool global = original.op == spv::OpSpecConstantOp;
    if (!global) copies_[pointer] = module_.new_id();  // first, as an OpPhi can lead back here
    words operands(original.operands.begin(), original.operands.end());
    for (const size_t index : pointer_operands(original))
      operands[index] = tagged(original[index], depth + 1);
    if (global) {
      return copies_[pointer] = module_.add_global(original.op, original[0],
                                                   {operands.begin() + 2, operands.end()});
    }
    operands[1] = copies_[pointer];
    module_.insert_after(original, original.op, operands);
    return operands[1];
  }

  [[nodiscard]] const words& variables() const { return variables_; }
  [[nodiscard]] bool all_end_lines() const { return all_end_lines_; }

 private:
  [[nodiscard]] word integer(word id) const {
    const instruction& constant = module_.definition(id);
    if (constant.op == spv::OpConstantNull) return 0;
    if (constant.op != spv::OpConstant) reject_format();
    return constant[2];
  }

  [[nodiscard]] std::vector<size_t> pointer_operands(const instruction& step) const {
    const bool global = step.op == spv::OpSpecConstantOp;
    const size_t first = global ? 3 : 2;
    std::vector<size_t> indices;
    switch (global ? step[2] : word{step.op}) {
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain:
      case spv::OpPtrAccessChain:
      case spv::OpInBoundsPtrAccessChain:
        // Any other offset would point into the tag.
        if (std::ranges::any_of(step.from(first + 1), [&](word id) { return integer(id) != 0; }))
          reject_format();
        return {first};
      case spv::OpBitcast:
      case spv::OpCopyObject:
      case spv::OpPtrCastToGeneric: return {first};
      case spv::OpSelect: return {first + 1, first + 2};
      case spv::OpPhi:
        for (size_t index = first; index < step.operands.size(); index += 2)
          indices.push_back(index);
        return indices;
      default: reject_format();
    }
  }

  [[nodiscard]] std::string text_of(const instruction& variable, word character) const {
    if (variable[2] != spv::StorageClassUniformConstant || variable.operands.size() < 4)
      reject_format();
    const instruction& value = module_.definition(variable[3]);
    const instruction& type = module_.definition(value[0]);
    if (type.op != spv::OpTypeArray || type[1] != character) reject_format();
    if (value.op == spv::OpConstantNull) return {};
    if (value.op != spv::OpConstantComposite) reject_format();
    std::string text;
    for (const word id : value.from(2)) text += static_cast<char>(integer(id));
    return text.substr(0, text.find('\0'));
  }

  // The result has the type of `variable`, though the string is longer.
  word copy_string(const instruction& variable) {
    const word character = module_.type(spv::OpTypeInt, {8, 0});
    const std::string format = text_of(variable, character);
    all_end_lines_ = all_end_lines_ && format.ends_with('\n');
    words elements;
    for (const char c : prefix_ + format + '\0')
      elements.push_back(module_.constant(character, static_cast<unsigned char>(c)));
    const word length =
        module_.constant(module_.type(spv::OpTypeInt, {32, 0}), static_cast<word>(elements.size()));
    const word array = module_.type(spv::OpTypeArray, {character, length});
    const word value = module_.add_global(spv::OpConstantComposite, array, elements);
    const word pointer = module_.type(spv::OpTypePointer, {variable[2], array});
    const word copy = module_.add_global(spv::OpVariable, pointer, {variable[2], value});
    module_.decorate(copy, spv::DecorationConstant);
    variables_.push_back(copy);
    return module_.add_global(spv::OpSpecConstantOp, variable[0], {spv::OpBitcast, copy});
  }

  module& module_;
  std::string prefix_;
  std::unordered_map<word, word> copies_;
  words variables_;
  bool all_end_lines_ = true;
};

// Computes a work-item's group and its place in the group. PoCL 7.1 can misreport a global id.
class position_reader {
 public:
  explicit position_reader(module& target)
      : module_(target),
        uint_(target.type(spv::OpTypeInt, {32, 0})),
        size_(size_type(target)),
        vector_(target.type(spv::OpTypeVector, {size_, 3})),
        variables_{built_in(spv::BuiltInWorkgroupId, "WorkgroupId"),
                   built_in(spv::BuiltInNumWorkgroups, "NumWorkgroups"),
                   built_in(spv::BuiltInLocalInvocationId, "LocalInvocationId"),
                   built_in(spv::BuiltInWorkgroupSize, "WorkgroupSize")} {}

  word group(const instruction& call) { return flatten(call, variables_[0], variables_[1]); }
  word item(const instruction& call) { return flatten(call, variables_[2], variables_[3]); }

  [[nodiscard]] const words& variables() const { return variables_; }

 private:
  static word size_type(module& target) {
    const bool narrow =
        target.find(spv::OpMemoryModel, 0,
                    {spv::AddressingModelPhysical32, spv::MemoryModelOpenCL}) != nullptr;
    if (!narrow) target.require(spv::CapabilityInt64);
    return target.type(spv::OpTypeInt, {narrow ? 32U : 64U, 0});
  }

  word built_in(spv::BuiltIn which, const std::string& name) {
    if (const instruction* own =
            module_.find(spv::OpDecorate, 1, {spv::DecorationBuiltIn, which})) {
      const instruction& variable = module_.definition((*own)[0]);
      if (variable.op != spv::OpVariable || module_.definition(variable[0])[2] != vector_)
        throw refusal("its built-in " + name + " has an unusual type");
      return variable[1];
    }
    const word pointer = module_.type(spv::OpTypePointer, {spv::StorageClassInput, vector_});
    const word variable = module_.add_global(spv::OpVariable, pointer, {spv::StorageClassInput});
    words linkage = encode("__spirv_BuiltIn" + name);
    linkage.push_back(spv::LinkageTypeImport);
    module_.require(spv::CapabilityLinkage);
    module_.decorate(variable, spv::DecorationLinkageAttributes, linkage);
    module_.decorate(variable, spv::DecorationConstant);
    module_.decorate(variable, spv::DecorationBuiltIn, {which});
    return variable;
  }

  // x + width * (y + height * z), as a uint.
  word flatten(const instruction& call, word position, word extent) {
    const auto emit = [&](spv::Op op, word type, words operands) {
      operands.insert(operands.begin(), {type, module_.new_id()});
      module_.insert_before(call, op, operands);
      return operands[1];
    };
    const word ids = emit(spv::OpLoad, vector_, {position});
    const word sizes = emit(spv::OpLoad, vector_, {extent});
    word flat = emit(spv::OpCompositeExtract, size_, {ids, 2});
    for (const word axis : {1U, 0U}) {
      flat = emit(spv::OpIMul, size_, {flat, emit(spv::OpCompositeExtract, size_, {sizes, axis})});
      flat = emit(spv::OpIAdd, size_, {flat, emit(spv::OpCompositeExtract, size_, {ids, axis})});
    }
    return size_ == uint_ ? flat : emit(spv::OpUConvert, uint_, {flat});
  }

  module& module_;
  word uint_;
  word size_;
  word vector_;
  words variables_;
};

std::vector<const instruction*> printf_calls(const module& target) {
  std::vector<const instruction*> calls;
  const instruction* library = target.find(spv::OpExtInstImport, 1, encode("OpenCL.std"));
  if (library == nullptr) return calls;
  for (const instruction& each : target.instructions()) {
    if (each.op == spv::OpExtInst && each[2] == (*library)[0] && each[3] == OpenCLLIB::Printf)
      calls.push_back(&each);
  }
  return calls;
}

// An entry point may list variables that it does not use, but none twice.
void add_to_interfaces(module& target, const words& variables) {
  for (const instruction& each : target.instructions()) {
    if (each.op != spv::OpEntryPoint) continue;
    const auto name = each.from(2);
    const auto name_end = std::ranges::find_if(name, [](word part) { return part >> 24 == 0; });
    const auto listed = each.from(2 + static_cast<size_t>(name_end - name.begin()) + 1);
    words operands(each.operands.begin(), each.operands.end());
    std::ranges::copy_if(variables, std::back_inserter(operands),
                         [&](word id) { return std::ranges::find(listed, id) == listed.end(); });
    target.replace(each, operands);
  }
}

}  // namespace

tagged_spirv tag_spirv(std::string_view bytes, std::string_view marker) {
  constexpr size_t format_operand = 4;
  constexpr word lists_all_variables = 0x00010400;  // from this version on
  tagged_spirv result;
  try {
    module target(bytes);
    const auto calls = printf_calls(target);
    if (calls.empty()) return result;
    result.found.prints = result.found.leaves_lines_open = true;

    format_tagger formats(target, marker);
    position_reader position(target);
    for (const instruction* call : calls) {
      const word format = formats.tagged((*call)[format_operand]);
      words operands(call->operands.begin(), call->operands.end());
      operands[format_operand] = format;
      operands.insert(operands.begin() + format_operand + 1,
                      {position.group(*call), position.item(*call)});
      target.replace(*call, operands);
    }
    words variables = position.variables();
    if (target.version() >= lists_all_variables)
      std::ranges::copy(formats.variables(), std::back_inserter(variables));
    add_to_interfaces(target, variables);
    result.found.leaves_lines_open = !formats.all_end_lines();
    result.bytes = target.bytes();
  } catch (const refusal& error) {
    result.found.obstacle = error.what();
  }
  return result;
}

}  // namespace devprint::opencl
