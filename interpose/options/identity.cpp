#include "options/identity.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace devprint {
namespace {

// The innermost launcher comes first: srun may start mpirun, and either may start torchrun.
std::optional<uint32_t> find_rank() {
  for (const char* name :
       {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    const std::string_view text = value != nullptr ? value : "";
    uint32_t rank = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), rank);
    if (error == std::errc() && end == text.end()) return rank;
  }
  return std::nullopt;
}

}  // namespace

identity this_process() {
  utsname machine{};
  uname(&machine);
  const auto rank = find_rank();
  return {rank.has_value(), rank.value_or(0), machine.nodename, getpid()};
}

}  // namespace devprint
