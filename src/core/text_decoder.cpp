#include "core/text_decoder.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "core/fail.h"

namespace inspan {

std::string_view TextDecoder::decode(std::string_view bytes) {
  if (!has_begun_) {
    has_begun_ = true;
    if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
      iconv_t opened = iconv_open("UTF-8", "UTF-16");
      if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        fail(ErrorCode::unsupported_format, "it is UTF-16, which this system's iconv lacks");
      }
      converter_ = {opened, iconv_close};
    }
  }
  if (converter_ == nullptr) return bytes;

  unfinished_ += bytes;
  text_.resize(unfinished_.size() / 2 * 3);  // Two bytes become at most three.
  char* from = unfinished_.data();
  char* to = text_.data();
  std::size_t left = unfinished_.size();
  std::size_t room = text_.size();
  while (iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ) {
    to += std::string_view("\uFFFD").copy(to, 3);
    room -= 3;
    from += 2;
    left -= 2;
  }
  unfinished_.erase(0, unfinished_.size() - left);
  return std::string_view(text_).substr(0, text_.size() - room);
}

}  // namespace inspan
