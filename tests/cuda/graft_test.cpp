// The rewriting of real nvcc output. NVIDIA's own compiler and linker check what they can.
#include "cuda/graft/graft.hpp"

#include <fatbinary_section.h>
#include <unistd.h>

#include <algorithm>
#include <regex>

#include "cuda/graft/cubin.hpp"
#include "cuda/graft/fatbin.hpp"
#include "cuda/graft/nv_info.hpp"
#include "cuda/graft/writer.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace devprint::cuda {
namespace {

using outcome = graft_result::outcome;
using attribute = nv_attribute::name;
using test::module_file;

graft_target target_for(unsigned architecture, graft_mode mode = graft_mode::automatic) {
  return {{architecture}, mode, false, [](const std::string&) { return 24; }};
}

std::string grafted(const std::string& image, const graft_target& target = target_for(90)) {
  const graft_result result = graft_module(static_cast<const void*>(image.c_str()), target);
  INFO(result.reason);
  REQUIRE(result.what == outcome::grafted);
  return *result.parts.back();
}

size_t require_index(std::optional<size_t> index) {
  REQUIRE(index.has_value());
  return index.value_or(0);
}

std::vector<nv_attribute> attributes(const elf_file& cubin, const std::string& section,
                                     attribute id) {
  auto all = parse_nv_info(cubin.contents(require_index(cubin.find_section(section))));
  std::erase_if(all, [&](const nv_attribute& each) { return !each.is(id); });
  return all;
}

uint32_t function_attribute(const elf_file& cubin, std::string_view function, attribute id) {
  for (const nv_attribute& each : attributes(cubin, ".nv.info", id)) {
    if (cubin.symbol_name(each.word(0)) == function) return each.word(1);
  }
  throw std::runtime_error("no such attribute");
}

std::string compile(const std::string& ptx, const std::string& flags = "") {
  const std::string path =
      std::filesystem::temp_directory_path() / ("devprint-" + std::to_string(getpid()));
  std::ofstream(path + ".ptx") << ptx;
  const std::string command =
      "'" DEVPRINT_PTXAS "' -Werror -arch=sm_90 " + flags + " '" + path + ".ptx' -o '" + path + "'";
  const int status =
      std::system(command.c_str());  // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
  std::filesystem::remove(path + ".ptx");
  REQUIRE(status == 0);
  std::string cubin = test::read_file(path);
  std::filesystem::remove(path);
  return cubin;
}

TEST_CASE("a grafted cubin defines vprintf's symbol and keeps its own code") {
  const std::string original = module_file(
      GENERATE("globals.cubin", "debug.cubin", "sm_75.cubin", "sm_86.cubin", "sm_120.cubin"));
  const std::string image = grafted(original, target_for(90, graft_mode::always));
  const elf_file before(original);
  const elf_file after(image);
  CHECK(elf_size(image.data()) == image.size());
  CHECK_FALSE(cubin_prints(after));

  const size_t symbol = require_index(before.find_symbol("vprintf"));
  CHECK(after.symbol_name(symbol) == writer_function);
  CHECK(after.section_name(after.symbol(symbol).st_shndx) ==
        std::string(".text.") + writer_function);
  for (size_t index = 1; index < before.section_count(); ++index) {
    if (before.section_name(index).starts_with(".text"))
      CHECK(after.contents(index) == before.contents(index));
  }

  CHECK(function_attribute(after, writer_function, attribute::register_count) <= 24);
  CHECK(function_attribute(after, "pieces", attribute::min_stack_size) >=
        function_attribute(before, "pieces", attribute::min_stack_size) +
            function_attribute(after, writer_function, attribute::frame_size));
  CHECK(attributes(after, ".nv.info.pieces", attribute::externs).empty());
  CHECK(attributes(after, ".nv.info.pieces", attribute::syscall_offsets).empty());
  const auto externs = attributes(after, ".nv.info.with_assert", attribute::externs);
  REQUIRE(externs.size() == 1);
  REQUIRE(externs[0].word_count() == 1);
  CHECK(after.symbol_name(externs[0].word(0)) == "__assertfail");
}

TEST_CASE("the writer's global follows the module's own") {
  const std::string image = grafted(module_file("globals.cubin"));
  const elf_file cubin(image);
  const Elf64_Sym state = cubin.symbol(require_index(cubin.find_symbol(writer_state)));
  CHECK(state.st_value == 8);
  CHECK(cubin.section(state.st_shndx).sh_size == 16);
}

TEST_CASE("the writer needs no constant bank, which the graft does not copy") {
  const std::string image = writer_cubin(GENERATE(75U, 89U, 90U, 103U, 120U));
  const elf_file writer(image);
  for (size_t index = 1; index < writer.section_count(); ++index)
    CHECK_FALSE(writer.section_name(index).starts_with(".nv.constant"));
}

TEST_CASE("modules that cannot print are left alone") {
  const std::string image = module_file(GENERATE("silent.cubin", "silent.fatbin"));
  CHECK(graft_module(std::string_view(image), target_for(90)).what == outcome::silent);
  CHECK(graft_module(std::string_view("// vprintf\n.extern .func vprintf(); .file 1 \"vprintf\""),
                     target_for(90))
            .what == outcome::silent);
}

TEST_CASE("a cubin's start tells whether it prints, or else that it is too short to tell") {
  const std::string image =
      module_file(GENERATE("silent.cubin", "module.cubin", "debug.cubin", "sm_120.cubin"));
  const bool prints = cubin_prints(elf_file(image));
  size_t wrong = 0;
  for (size_t size = 0; size < image.size(); ++size) {
    if (cubin_start_prints(std::string_view(image).substr(0, size)) == !prints) ++wrong;
  }
  CHECK(wrong == 0);
  CHECK(cubin_start_prints(std::string_view(image).substr(0, image.size() / 2)) == prints);
}

TEST_CASE("an entry can be unpacked in part") {
  const std::string image = module_file(GENERATE("plain.fatbin", "lz4.fatbin", "zstd.fatbin"));
  for (const fatbin_entry& entry : parse_fatbin(image))
    CHECK(entry.unpack_start(500) == entry.unpack().substr(0, 500));
}

TEST_CASE("refusals give their reason") {
  const auto reason = [](const std::string& image, const graft_target& target) {
    return graft_module(std::string_view(image), target).reason;
  };
  CHECK(reason(module_file("sm_86.cubin"), target_for(86))
            .starts_with("grafting is untested on sm_86"));
  CHECK(reason(module_file("unlinked.cubin"), target_for(90)) == "it is not linked");
  CHECK(reason(module_file("module.ptx"), target_for(90, graft_mode::never)) == "--graft is never");
  CHECK(reason(module_file("zstd.fatbin").substr(0, 200), target_for(90)) == "it is truncated");

  std::string huge = module_file("zstd.fatbin");
  for (const fatbin_entry& entry : parse_fatbin(huge)) {
    write_at(huge, static_cast<size_t>(entry.header.data() - huge.data()) + 56, uint64_t{1} << 40);
  }
  CHECK(reason(huge, target_for(90)) == "it is larger than 1 GiB");
}

TEST_CASE("a cubin in memory is not read where its headers point past the limit") {
  std::string image = module_file("module.cubin");
  auto header = read_at<Elf64_Ehdr>(image, 0);
  auto first = read_at<Elf64_Shdr>(image, header.e_shoff);
  const size_t table = header.e_shoff;
  SECTION("by the table's place") { header.e_shoff = max_module_bytes; }
  SECTION("by a count whose size wraps") {
    header.e_shnum = 0;
    first.sh_size = size_t{1} << 58;
  }
  write_at(image, 0, header);
  write_at(image, table, first);
  CHECK(graft_module(static_cast<const void*>(image.data()), target_for(90)).reason ==
        "it is larger than 1 GiB");
}

TEST_CASE("in a fatbin, only the code that the driver would choose is grafted") {
  const std::string original = module_file(GENERATE("plain.fatbin", "lz4.fatbin", "zstd.fatbin"));
  graft_target target = target_for(GENERATE(90U, 86U));
  target.prefers_ptx = GENERATE(false, true);
  const bool uses_ptx = target.prefers_ptx || target.architectures[0] != 90;
  const std::string image = grafted(original, target);
  const auto entries = parse_fatbin(image);
  CHECK(entries.size() == (target.architectures[0] == 90 ? 2 : 1));
  for (const fatbin_entry& entry : entries) {
    const bool is_grafted = entry.unpack().find(writer_state) != std::string::npos;
    CHECK(is_grafted == ((entry.kind == fatbin_entry::code::ptx) == uses_ptx));
  }
}

TEST_CASE("a wrapper's linked units are grafted only if the driver will link them again") {
  const std::string linked = module_file("silent.fatbin");
  const std::string unit = module_file("zstd.fatbin");
  std::array<const void*, 2> units = {unit.data(), nullptr};
  fatbin_builder cubin_only;
  cubin_only.add(*best_entries(parse_fatbin(linked), fatbin_entry::code::cubin, 90).at(0));
  const std::string data = std::move(cubin_only).finish();
  const __fatBinC_Wrapper_t wrapper{FATBINC_MAGIC, FATBINC_LINK_VERSION,
                                    reinterpret_cast<const unsigned long long*>(data.data()),
                                    static_cast<void*>(units.data())};
  CHECK(graft_module(&wrapper, target_for(90)).what == outcome::silent);

  const graft_result result = graft_module(&wrapper, target_for(120));
  REQUIRE(result.what == outcome::grafted);
  const auto* const* replaced = static_cast<const char* const*>(
      static_cast<const __fatBinC_Wrapper_t*>(result.image())->filename_or_fatbins);
  CHECK(
      parse_fatbin({replaced[0], fatbin_size(replaced[0])}).at(0).unpack().find(writer_function) !=
      std::string::npos);
  CHECK(replaced[1] == writer_fatbin());
  CHECK(replaced[2] == nullptr);
}

TEST_CASE("grafted PTX compiles, within the registers that it had") {
  std::string ptx = module_file("module.ptx");
  const auto change = [&](const char* pattern, const char* replacement) {
    ptx = std::regex_replace(ptx, std::regex(pattern), replacement);
  };
  SECTION("as it is") {}
  SECTION("with CRLF") { change("\n", "\r\n"); }
  SECTION("with launch bounds") { change("pieces\\(\\)", "pieces() .maxntid 1024, 1, 1"); }
  SECTION("from an old toolkit") {
    change("\\.version .*\n\\.target .*", ".version 5.0\n.target sm_52");
  }
  const std::string image = compile(grafted(ptx));
  const elf_file cubin(image);
  CHECK_FALSE(cubin_prints(cubin));
  CHECK(cubin.find_symbol(writer_state).has_value());
  CHECK(function_attribute(cubin, "pieces", attribute::register_count) == 24);
}

TEST_CASE("grafted debug PTX compiles and keeps its line numbers") {
  const std::string ptx = module_file("debug.ptx");
  const std::string text = grafted(ptx);
  CHECK_FALSE(cubin_prints(elf_file(compile(text, "-g"))));
  const auto line_of_sections = [](std::string_view code) {
    return std::ranges::count(code.substr(0, code.find(".section")), '\n');
  };
  CHECK(line_of_sections(text) == line_of_sections(ptx));
}

}  // namespace
}  // namespace devprint::cuda
