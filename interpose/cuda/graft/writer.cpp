#include "cuda/graft/writer.hpp"

#include <fmt/format.h>

#include <climits>

#include "cuda/graft/fatbin.hpp"

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "devprint_writer_fatbin: .incbin \"" DEVPRINT_WRITER_FATBIN
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char devprint_writer_fatbin[];

namespace devprint::cuda {
namespace {

std::string best_writer(fatbin_entry::code kind, unsigned architecture) {
  const auto entries = parse_fatbin({devprint_writer_fatbin, fatbin_size(devprint_writer_fatbin)});
  const auto found = best_entries(entries, kind, architecture);
  if (found.empty()) throw refusal(fmt::format("devprint has no printf for sm_{}", architecture));
  return found.front()->unpack();
}

}  // namespace

std::string writer_cubin(unsigned architecture) {
  return best_writer(fatbin_entry::code::cubin, architecture);
}

const void* writer_fatbin() { return devprint_writer_fatbin; }

std::string writer_ptx() { return best_writer(fatbin_entry::code::ptx, UINT_MAX); }

}  // namespace devprint::cuda
