// NVIDIA does not document this format. The tests check it against what nvcc writes.
#include "cuda/graft/fatbin.hpp"

#include <elf.h>
#include <lz4.h>

#include <algorithm>
#include <optional>

#include "binary/zstd.hpp"

namespace devprint::cuda {
namespace {

struct file_header {
  uint32_t magic = fatbin_magic;
  uint16_t version = 1;
  uint16_t header_size = sizeof(file_header);
  uint64_t entries_size = 0;
};
static_assert(sizeof(file_header) == 16);

// Names and compiler options may follow, within header_size.
struct entry_header {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;  // padded
  uint32_t compressed_size;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t obfuscation_key;
  uint64_t unpacked_size;
};
static_assert(sizeof(entry_header) == 64);

constexpr uint64_t lz4_flag = 0x2000;
constexpr uint64_t zstd_flag = 0x8000;
constexpr uint64_t one_architecture_flag = 0x100000;  // as in sm_90a
constexpr uint64_t one_family_flag = 0x200000;        // as in sm_100f

// These fill as much of `code` as they can, and return how much that is.
std::optional<size_t> unpack_zstd(std::string_view packed, std::string& code) {
  const auto done = decompress_zstd(packed, code);
  return done ? std::optional(done->written) : std::nullopt;
}

std::optional<size_t> unpack_lz4(std::string_view packed, std::string& code) {
  const auto room = static_cast<int>(code.size());
  const int size = LZ4_decompress_safe_partial(packed.data(), code.data(),
                                               static_cast<int>(packed.size()), room, room);
  return size >= 0 ? std::optional(static_cast<size_t>(size)) : std::nullopt;
}

std::string decompress(const entry_header& header, std::string_view payload, size_t limit) {
  require_module_size(header.unpacked_size);
  std::string code(std::min(header.unpacked_size, limit), '\0');
  const auto unpack = (header.flags & zstd_flag) != 0 ? unpack_zstd : unpack_lz4;
  const auto size = unpack(slice(payload, 0, header.compressed_size), code);
  if (!size) throw refusal("it does not decompress");
  code.resize(*size);
  return code;
}

}  // namespace

bool fatbin_entry::runs_on(unsigned device_architecture) const {
  if ((flags & one_architecture_flag) != 0) return architecture == device_architecture;
  const bool any_family = kind == code::ptx && (flags & one_family_flag) == 0;
  return architecture <= device_architecture &&
         (any_family || architecture / 10 == device_architecture / 10);
}

std::string_view fatbin_entry::compiler_options() const {
  struct place {
    uint32_t offset;
    uint32_t size;
  };
  const uint32_t at = read_at<entry_header>(header, 0).options_offset;
  if (at == 0) return {};
  const auto options = read_at<place>(header, at);
  return slice(header, options.offset, options.size);
}

std::string fatbin_entry::unpack_start(size_t limit) const {
  const auto fields = read_at<entry_header>(header, 0);
  const bool plain = (flags & (lz4_flag | zstd_flag)) == 0;
  if (fields.obfuscation_key != 0 || (plain && fields.compressed_size != 0))
    throw refusal("its encoding is unknown");
  std::string text =
      plain ? std::string(payload.substr(0, limit)) : decompress(fields, payload, limit);
  if (kind == code::ptx) text.resize(std::strlen(text.c_str()));
  return text;
}

size_t fatbin_size(const void* fatbin) {
  const auto header =
      read_at<file_header>({static_cast<const char*>(fatbin), sizeof(file_header)}, 0);
  require_module_size(header.entries_size);
  return header.header_size + header.entries_size;
}

std::vector<fatbin_entry> parse_fatbin(std::string_view fatbin) {
  const auto file = read_at<file_header>(fatbin, 0);
  if (file.magic != fatbin_magic || file.version != 1 || file.header_size != sizeof file) {
    throw refusal("its fatbin version is unknown");
  }
  std::vector<fatbin_entry> entries;
  for (auto rest = slice(fatbin, file.header_size, file.entries_size); !rest.empty();) {
    const auto entry = read_at<entry_header>(rest, 0);
    if (entry.header_size < sizeof entry) throw refusal("a fatbin entry is malformed");
    entries.push_back({static_cast<fatbin_entry::code>(entry.kind), entry.architecture, entry.flags,
                       slice(rest, 0, entry.header_size),
                       slice(rest, entry.header_size, entry.payload_size)});
    rest.remove_prefix(entry.header_size + entry.payload_size);
  }
  return entries;
}

std::vector<const fatbin_entry*> best_entries(std::span<const fatbin_entry> entries,
                                              fatbin_entry::code kind,
                                              unsigned device_architecture) {
  std::vector<const fatbin_entry*> best;
  for (const fatbin_entry& entry : entries) {
    if (entry.kind != kind || !entry.runs_on(device_architecture)) continue;
    if (!best.empty() && best.front()->architecture < entry.architecture) best.clear();
    if (best.empty() || best.front()->architecture == entry.architecture) best.push_back(&entry);
  }
  return best;
}

fatbin_builder::fatbin_builder() : bytes_(bytes_of(file_header{})) {}

void fatbin_builder::add(const fatbin_entry& entry) {
  bytes_ += entry.header;
  bytes_ += entry.payload;
}

void fatbin_builder::add(const fatbin_entry& entry, std::string_view code) {
  auto header = read_at<entry_header>(entry.header, 0);
  header.flags &= ~(lz4_flag | zstd_flag);
  header.compressed_size = 0;
  header.unpacked_size = 0;
  header.payload_size = round_up(code.size() + 1, 8);  // PTX needs a terminator
  bytes_ += bytes_of(header);
  bytes_ += entry.header.substr(sizeof header);
  bytes_ += code;
  bytes_.append(header.payload_size - code.size(), '\0');
}

void fatbin_builder::add_cubin(unsigned architecture, std::string_view cubin) {
  constexpr uint64_t for_64_bit_linux = 0x11;
  entry_header header{};
  header.kind = static_cast<uint16_t>(fatbin_entry::code::cubin);
  header.version = 0x101;
  header.header_size = sizeof header;
  header.code_version = 0x10000 | read_at<uint8_t>(cubin, EI_ABIVERSION);
  header.architecture = architecture;
  header.flags = for_64_bit_linux;
  add({fatbin_entry::code::cubin, architecture, header.flags, bytes_of(header), {}}, cubin);
}

std::string fatbin_builder::finish() && {
  write_at(bytes_, 0, file_header{.entries_size = bytes_.size() - sizeof(file_header)});
  return std::move(bytes_);
}

}  // namespace devprint::cuda
