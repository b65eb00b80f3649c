#include "io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "io/byte_reader.h"

namespace inspan {

std::string gunzip(std::string_view bytes, std::size_t max_bytes, Job& job) {
  constexpr std::size_t kStepBytes = 256 * 1024;
  z_stream stream{};
  if (inflateInit2(&stream, 32 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, inflateEnd);
  std::string contents;
  while (true) {
    job.checkpoint();
    const std::size_t offered = std::min(bytes.size(), kStepBytes);
    contents.resize(contents.size() + kStepBytes);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(&contents[contents.size() - kStepBytes]);
    stream.avail_out = kStepBytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    contents.resize(contents.size() - stream.avail_out);
    bytes.remove_prefix(offered - stream.avail_in);
    if (contents.size() + kStepBytes > max_bytes) {
      fail(ErrorCode::too_large, "it unpacks to more than {} MiB; unpack it first",
           max_bytes / kMebibyte);
    }
    if (status == Z_BUF_ERROR) fail_truncated("gzip");
    if (status != Z_OK && status != Z_STREAM_END)
      fail_damaged("gzip", stream.msg != nullptr ? stream.msg : "");
    if (status == Z_OK) continue;
    if (!is_gzip(bytes)) return contents;
    inflateReset(&stream);
  }
}

}  // namespace inspan
