#include "opencl/rewrite/spirv.hpp"

#include "binary/spirv_module.hpp"
#include "support/catch.hpp"

using namespace devprint::opencl;
using namespace devprint::spirv;

namespace {

// A module that prints the two characters of `text`, from `offset` on.
std::string printing(std::string_view text, word offset = 0) {
  words out = {spv::MagicNumber, 0x10000, 0, 100, 0};
  const auto add = [&](spv::Op op, words operands, std::string_view name = {}) {
    if (!name.empty()) std::ranges::copy(encode(name), std::back_inserter(operands));
    out.push_back(static_cast<word>(operands.size() + 1) << 16 | op);
    out.insert(out.end(), operands.begin(), operands.end());
  };
  add(spv::OpExtInstImport, {1}, "OpenCL.std");
  add(spv::OpTypeInt, {2, 8, 0});
  add(spv::OpTypeInt, {3, 32, 0});
  add(spv::OpConstant, {3, 4, 3});
  add(spv::OpConstant, {3, 5, offset});
  add(spv::OpTypeArray, {6, 2, 4});
  add(spv::OpConstant, {2, 7, static_cast<word>(text[0])});
  add(spv::OpConstant, {2, 8, static_cast<word>(text[1])});
  add(spv::OpConstantNull, {2, 9});
  add(spv::OpConstantComposite, {6, 10, 7, 8, 9});
  add(spv::OpTypePointer, {11, spv::StorageClassUniformConstant, 6});
  add(spv::OpVariable, {11, 12, spv::StorageClassUniformConstant, 10});
  add(spv::OpFunction, {3, 13, 0, 3});
  add(spv::OpInBoundsAccessChain, {11, 14, 12, 5});
  add(spv::OpExtInst, {3, 15, 1, 184, 14});
  return {reinterpret_cast<const char*>(out.data()), out.size() * sizeof(word)};
}

}  // namespace

TEST_CASE("a module needs tags only if a format does not end its line") {
  const survey whole = tag_spirv(printing("a\n"), "M").found;
  CHECK(whole.prints);
  CHECK_FALSE(whole.leaves_lines_open);
  CHECK(tag_spirv(printing("\na"), "M").found.leaves_lines_open);
}

TEST_CASE("a pointer into the middle of a format is an obstacle") {
  const tagged_spirv result = tag_spirv(printing("ab", 1), "M");
  CHECK(result.found.leaves_lines_open);
  CHECK(result.found.obstacle == "one of its formats is not a constant");
  CHECK(result.bytes.empty());
}

TEST_CASE("no prefix of a module is tagged") {
  const std::string whole = printing("ab");
  REQUIRE_FALSE(tag_spirv(whole, "M").bytes.empty());
  for (size_t size = 0; size < whole.size(); ++size)
    CHECK(tag_spirv(std::string_view(whole).substr(0, size), "M").bytes.empty());
}
