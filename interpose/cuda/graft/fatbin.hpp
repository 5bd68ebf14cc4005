// Fatbins: nvcc's container for the cubins and PTX of one module.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "binary/bytes.hpp"

namespace devprint::cuda {

constexpr uint32_t fatbin_magic = 0xBA55ED50;

struct fatbin_entry {
  // NOLINTNEXTLINE(performance-enum-size): as stored
  enum class code : uint16_t { ptx = 1, cubin = 2, for_link_time = 8 };

  code kind;
  unsigned architecture;
  uint64_t flags;
  std::string_view header;
  std::string_view payload;

  [[nodiscard]] bool runs_on(unsigned device_architecture) const;

  // What nvcc left for ptxas in an entry of PTX, separated by spaces.
  [[nodiscard]] std::string_view compiler_options() const;

  // The payload, decompressed. PTX comes without its trailing zeros.
  [[nodiscard]] std::string unpack() const { return unpack_start(max_module_bytes); }
  // At most `limit` bytes of that.
  [[nodiscard]] std::string unpack_start(size_t limit) const;
};

// The size that a fatbin's header states.
size_t fatbin_size(const void* fatbin);

std::vector<fatbin_entry> parse_fatbin(std::string_view fatbin);

// The entries of one kind among which the driver chooses for a device.
std::vector<const fatbin_entry*> best_entries(std::span<const fatbin_entry> entries,
                                              fatbin_entry::code kind,
                                              unsigned device_architecture);

class fatbin_builder {
 public:
  fatbin_builder();
  void add(const fatbin_entry& entry);
  // Adds `entry` with other code in it, uncompressed.
  void add(const fatbin_entry& entry, std::string_view code);
  // Adds machine code that is for one architecture.
  void add_cubin(unsigned architecture, std::string_view cubin);
  std::string finish() &&;

 private:
  std::string bytes_;
};

}  // namespace devprint::cuda
