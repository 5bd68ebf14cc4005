#include "binary/offload_bundle.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <span>

#include "binary/bytes.hpp"
#include "binary/zstd.hpp"

namespace devprint {
namespace {

constexpr std::string_view compressed_magic = "CCOB";

size_t read_plain(std::string_view bytes, const bundle_visitor& visit) {
  struct entry {
    uint64_t offset;
    uint64_t size;
    uint64_t id_size;  // the id follows
  };
  if (!bytes.starts_with(bundle_magic)) throw refusal("it is not an offload bundle");
  size_t at = bundle_magic.size() + sizeof(uint64_t);
  size_t end = at;
  for (auto count = read_at<uint64_t>(bytes, bundle_magic.size()); count != 0; --count) {
    const auto next = read_at<entry>(bytes, at);
    const std::string_view id = slice(bytes, at + sizeof next, next.id_size);
    visit(id, slice(bytes, next.offset, next.size));
    at += sizeof next + id.size();
    end = std::max({end, at, next.offset + next.size});
  }
  return end;
}

// These fill `plain`, and return how much of `packed` that took, or 0.
size_t unpack_zlib(std::string_view packed, std::span<char> plain) {
  uLong written = plain.size();
  uLong taken = packed.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(plain.data()), &written,
                                 reinterpret_cast<const Bytef*>(packed.data()), &taken);
  return status == Z_OK && written == plain.size() ? taken : 0;
}

size_t unpack_zstd(std::string_view packed, std::span<char> plain) {
  const auto done = decompress_zstd(packed, plain);
  return done && done->is_whole && done->written == plain.size() ? done->taken : 0;
}

// The header is the magic, a version, a method, the whole size (since version 2), the unpacked
// size and a hash. Sizes have 32 bits before version 3.
size_t read_compressed(std::string_view bytes, const bundle_visitor& visit) {
  constexpr size_t greatest_ratio = 10'000;  // keeps a damaged size from claiming all memory
  const auto [version, method] = read_at<std::array<uint16_t, 2>>(bytes, compressed_magic.size());
  if (version < 1 || version > 3 || method > 1)
    throw refusal(
        fmt::format("its compression is unknown (version {}, method {})", version, method));
  const size_t size_at = 4 + 4 * size_t{version};
  const size_t size =
      version == 3 ? read_at<uint64_t>(bytes, size_at) : read_at<uint32_t>(bytes, size_at);
  const size_t header_size = slice(bytes, 0, size_at + (version == 3 ? 8 : 4) + 8).size();
  const std::string_view packed = bytes.substr(header_size);
  if (size / greatest_ratio > packed.size()) throw refusal("it is truncated");

  const auto plain = std::make_unique_for_overwrite<char[]>(size);
  const size_t taken = (method == 0 ? unpack_zlib : unpack_zstd)(packed, {plain.get(), size});
  if (taken == 0) throw refusal("it is truncated, or does not decompress");
  read_plain({plain.get(), size}, visit);
  return header_size + taken;
}

}  // namespace

bool is_bundle(std::string_view bytes) {
  return bytes.starts_with(bundle_magic) || bytes.starts_with(compressed_magic);
}

size_t read_bundle(std::string_view bytes, const bundle_visitor& visit) {
  return (bytes.starts_with(compressed_magic) ? read_compressed : read_plain)(bytes, visit);
}

}  // namespace devprint
