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

std::string compile(std::string_view ptx, const std::string& options) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("devprint-" + std::to_string(getpid()));
  std::ofstream(path + ".ptx") << ptx;
  const std::string command =
      "'" DEVPRINT_PTXAS "' -Werror " + options + " '" + path + ".ptx' -o '" + path + "'";
  const int status =
      std::system(command.c_str());  // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
  std::filesystem::remove(path + ".ptx");
  REQUIRE(status == 0);
  std::string cubin = test::read_file(path);
  std::filesystem::remove(path);
  return cubin;
}

graft_target target_for(unsigned architecture, graft_mode mode = graft_mode::automatic) {
  return {.architectures = {architecture}, .mode = mode, .ptx = {.compile = compile, .link = {}}};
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

bool is_grafted(std::string_view code) {
  return code.find(writer_global) != std::string_view::npos;
}

TEST_CASE("a grafted cubin defines vprintf's symbol, and keeps its own code, stack and externs") {
  const std::string original = module_file(
      GENERATE("globals.cubin", "debug.cubin", "sm_75.cubin", "sm_86.cubin", "sm_120.cubin"));
  graft_target target = target_for(90, graft_mode::always);
  target.delays_traps = false;
  const std::string image = grafted(original, target);
  const elf_file before(original);
  const elf_file after(image);
  CHECK(elf_size(image.data()) == image.size());

  const size_t symbol = require_index(before.find_symbol("vprintf"));
  CHECK(after.symbol_name(symbol) == writer_function);
  CHECK(after.section_name(after.symbol(symbol).st_shndx) ==
        std::string(".text.") + writer_function);
  for (size_t index = 1; index < before.section_count(); ++index) {
    if (before.section_name(index).starts_with(".text"))
      CHECK(after.contents(index) == before.contents(index));
  }

  CHECK(function_attribute(after, "pieces", attribute::min_stack_size) ==
        function_attribute(before, "pieces", attribute::min_stack_size));
  const auto externs_of = [](const elf_file& cubin) {
    std::vector<std::string_view> names;
    for (const nv_attribute& each : attributes(cubin, ".nv.info.with_assert", attribute::externs)) {
      for (size_t index = 0; index < each.word_count(); ++index) {
        names.push_back(cubin.symbol_name(each.word(index)));
        CHECK(cubin.symbol(each.word(index)).st_shndx == SHN_UNDEF);
      }
    }
    return names;
  };
  CHECK(externs_of(after) == externs_of(before));
  CHECK(externs_of(after).size() == 2);
}

TEST_CASE("the writer's global follows the module's own") {
  const std::string image = grafted(module_file("globals.cubin"));
  const elf_file cubin(image);
  const Elf64_Sym state = cubin.symbol(require_index(cubin.find_symbol(writer_global)));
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
  CHECK(reason(module_file("module.ptx"), target_for(86))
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

TEST_CASE("a fatbin with an entry of an unknown kind is left as it was") {
  std::string image = module_file("plain.fatbin");
  const fatbin_entry entry = parse_fatbin(image).at(GENERATE(0U, 1U));
  write_at(image, static_cast<size_t>(entry.header.data() - image.data()), uint16_t{256});
  CHECK(graft_module(std::string_view(image), target_for(90)).reason ==
        "its fatbin has an entry of the unknown kind 256");
}

TEST_CASE("in a fatbin, each device gets the code that the driver would choose, grafted") {
  const std::string original = module_file(GENERATE("plain.fatbin", "lz4.fatbin", "zstd.fatbin"));
  graft_target target = target_for(90, graft_mode::always);
  std::vector<std::string> compiled;
  target.ptx.compile = [&](std::string_view ptx, const std::string& options) {
    return compile(ptx, compiled.emplace_back(options));
  };
  SECTION("machine code where there is some, and otherwise the PTX's") {
    target.architectures.push_back(86);
    const std::string image = grafted(original, target);
    const auto entries = parse_fatbin(image);
    CHECK(compiled == std::vector<std::string>{"--gpu-name=sm_86 "});
    for (const unsigned architecture : target.architectures) {
      const std::string cubin =
          best_entries(entries, fatbin_entry::code::cubin, architecture).at(0)->unpack();
      CHECK(is_grafted(cubin));
      CHECK(cubin_architecture(elf_file(cubin)) == architecture);
    }
  }
  SECTION("the PTX's if the driver prefers that") {
    target.prefers_ptx = true;
    const std::string image = grafted(original, target);
    CHECK(compiled == std::vector<std::string>{"--gpu-name=sm_90 "});
    CHECK(cubin_architecture(elf_file(image)) == 90);
    CHECK(is_grafted(image));
  }
}

TEST_CASE("a wrapper's units are linked and grafted only if the driver would link them") {
  const std::string linked = module_file("silent.fatbin");
  const std::string unit = module_file("zstd.fatbin");
  std::array<const void*, 3> units = {linked.data(), unit.data(), nullptr};
  fatbin_builder cubin_only;
  cubin_only.add(*best_entries(parse_fatbin(linked), fatbin_entry::code::cubin, 90).at(0));
  const std::string data = std::move(cubin_only).finish();
  const __fatBinC_Wrapper_t wrapper{FATBINC_MAGIC, FATBINC_LINK_VERSION,
                                    reinterpret_cast<const unsigned long long*>(data.data()),
                                    static_cast<void*>(units.data())};
  CHECK(graft_module(&wrapper, target_for(90)).what == outcome::silent);

  graft_target target = target_for(120, graft_mode::always);
  target.ptx.link = [&](std::span<const std::string_view> fatbins, unsigned architecture) {
    CHECK(std::vector(fatbins.begin(), fatbins.end()) ==
          std::vector<std::string_view>{linked, unit});
    CHECK(architecture == 120);
    return module_file("sm_120.cubin");
  };
  const graft_result result = graft_module(&wrapper, target);
  REQUIRE(result.what == outcome::grafted);
  CHECK(is_grafted(*result.parts.back()));

  units[1] = nullptr;
  CHECK(graft_module(&wrapper, target).what == outcome::silent);
}

TEST_CASE("kernels from PTX keep the very code that they get without the graft") {
  std::string ptx = module_file("module.ptx");
  std::string name = "sm_90";
  const auto change = [&](const char* pattern, const char* replacement) {
    ptx = std::regex_replace(ptx, std::regex(pattern), replacement);
  };
  SECTION("as it is") {}
  SECTION("with CRLF") { change("\n", "\r\n"); }
  SECTION("with launch bounds") { change("pieces\\(\\)", "pieces() .maxntid 1024, 1, 1"); }
  SECTION("from an old toolkit") {
    change("\\.version .*\n\\.target .*", ".version 5.0\n.target sm_52");
  }
  SECTION("for one architecture") { change("sm_75", (name = "sm_90a").c_str()); }
  const std::string stock_image = compile(ptx, "--gpu-name=" + name);
  const std::string image = grafted(ptx);
  const elf_file stock(stock_image);
  const elf_file cubin(image);
  CHECK(is_grafted(image));
  CHECK(cubin.contents(cubin.require_section(".text.pieces")) ==
        stock.contents(stock.require_section(".text.pieces")));
}

TEST_CASE("PTX is compiled with the options that nvcc left for it") {
  graft_target target = target_for(90);
  target.ptx.compile = [](std::string_view ptx, const std::string& options) {
    CHECK(options.find("--fmad false") != std::string::npos);
    CHECK(options.find("-maxrregcount=40") != std::string::npos);
    return compile(ptx, options);
  };
  CHECK(is_grafted(grafted(module_file("options.fatbin"), target)));
}

}  // namespace
}  // namespace devprint::cuda
