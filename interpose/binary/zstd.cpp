#include "binary/zstd.hpp"

#include <zstd.h>

#include <memory>

namespace devprint {

std::optional<zstd_progress> decompress_zstd(std::string_view packed, std::span<char> plain) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  ZSTD_outBuffer out{plain.data(), plain.size(), 0};
  const size_t status = ZSTD_decompressStream(context.get(), &out, &in);
  if (ZSTD_isError(status) != 0) return std::nullopt;
  return zstd_progress{in.pos, out.pos, status == 0};
}

}  // namespace devprint
