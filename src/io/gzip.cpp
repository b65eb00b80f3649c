#include "io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/memory/buffer_pool.h"
#include "io/byte_reader.h"

namespace inspan {

std::string gunzip(std::string_view bytes, std::size_t max_bytes, Job& job) {
  std::string contents;
  gunzip(bytes, max_bytes, job, [&](std::string_view piece) { contents += piece; });
  return contents;
}

void gunzip(std::string_view bytes, std::size_t max_bytes, Job& job,
            const std::function<void(std::string_view)>& take) {
  constexpr std::size_t kStepBytes = 256 * 1024;
  z_stream stream{};
  if (inflateInit2(&stream, 32 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, inflateEnd);
  const std::shared_ptr<void> piece = acquire_memory(kStepBytes);
  for (std::size_t total = 0;;) {
    job.checkpoint();
    const std::size_t offered = std::min(bytes.size(), kStepBytes);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = static_cast<Bytef*>(piece.get());
    stream.avail_out = kStepBytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    const std::size_t made = kStepBytes - stream.avail_out;
    bytes.remove_prefix(offered - stream.avail_in);
    total += made;
    if (total > max_bytes) {
      fail(ErrorCode::too_large, "it unpacks to more than {} MiB; unpack it first",
           max_bytes / kMebibyte);
    }
    take({static_cast<const char*>(piece.get()), made});
    if (status == Z_BUF_ERROR) fail_truncated("gzip");
    if (status != Z_OK && status != Z_STREAM_END)
      fail_damaged("gzip", stream.msg != nullptr ? stream.msg : "");
    if (status == Z_OK) continue;
    if (!is_gzip(bytes)) return;
    inflateReset(&stream);
  }
}

}  // namespace inspan
