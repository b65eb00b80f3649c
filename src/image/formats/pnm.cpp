#include <algorithm>

#include "core/memory/buffer.h"
#include "core/text.h"
#include "image/formats/codecs.h"
#include "image/pixels.h"
#include "io/byte_reader.h"

namespace inspan {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";

class PnmReader {
 public:
  explicit PnmReader(std::string_view file)
      : file_(file), at_(file.find('P') + 2), kind_(file[at_ - 1] - '0') {
    size_.width = number("the width");
    size_.height = number("the height");
    size_.channels = kind_ % 3 == 0 ? 3 : 1;
    check_image_size(size_.width, size_.height);
    white_ = is_bitmap() ? 1 : number("the largest value");
    if (white_ < 1 || white_ > 65535) {
      fail_damaged("PNM", fmt::format("its largest value is {}, not 1 to 65535", white_));
    }
  }

  Array read(Job& job) {
    return white_ > 255 ? read_as<std::int32_t>(65535, job) : read_as<std::uint8_t>(255, job);
  }

 private:
  [[nodiscard]] bool is_bitmap() const { return kind_ % 3 == 1; }
  [[nodiscard]] bool is_text() const { return kind_ <= 3; }

  template <class T>
  Array read_as(std::size_t full_scale, Job& job) {
    const std::size_t row_samples = size_.width * size_.channels;
    const std::size_t sample_bytes = white_ > 255 ? 2 : 1;
    const std::size_t row_bytes =
        is_bitmap() ? ceil_div(size_.width, 8) : row_samples * sample_bytes;
    const ByteReader raster{is_text() ? text_raster(row_samples * size_.height)
                                      : binary_raster(row_bytes * size_.height),
                            "PNM", true};
    const auto stored = [&](std::size_t y, std::size_t x) -> std::size_t {
      if (is_text()) return number("a pixel's value", is_bitmap() ? 1 : file_.size());
      if (is_bitmap()) return raster.number(y * row_bytes + x / 8, 1) >> (7 - x % 8) & 1U;
      return raster.number(y * row_bytes + x * sample_bytes, sample_bytes);
    };

    Buffer<T> samples(row_samples * size_.height);
    for (std::size_t y = 0; y < size_.height; ++y) {
      job.checkpoint();
      for (std::size_t x = 0; x < row_samples; ++x) {
        std::size_t value = stored(y, x);
        if (value > white_) {
          fail_damaged(
              "PNM", fmt::format("row {} holds {}, above its largest value {}", y, value, white_));
        }
        if (is_bitmap()) value = 1 - value;  // 1 is black.
        samples[y * row_samples + x] = static_cast<T>(
            white_ == full_scale ? value : (value * full_scale + white_ / 2) / white_);
      }
    }
    if (is_text()) refuse_surplus();
    return std::move(samples).into_array(size_.shape());
  }

  [[nodiscard]] std::string_view text_raster(std::size_t samples) const {
    return ByteReader{file_, "PNM"}.slice(at_, samples);  // Each takes a byte at least.
  }

  /// One white space ends the header, but Windows programs write two.
  [[nodiscard]] std::string_view binary_raster(std::size_t bytes) const {
    const std::size_t end =
        file_.substr(at_).starts_with('#') ? std::min(file_.find('\n', at_), file_.size()) : at_;
    const bool has_two = file_.substr(end).starts_with("\r\n") && file_.size() - end >= bytes + 2;
    return ByteReader{file_, "PNM"}.slice(end + (has_two ? 2 : 1), bytes);
  }

  /// More numbers than pixels mean that the header is wrong, and the image would be sheared.
  void refuse_surplus() {
    skip_space();
    if (at_ < file_.size() && file_[at_] >= '0' && file_[at_] <= '9') {
      fail_damaged("PNM", fmt::format("it has more values than its {} x {} pixels", size_.width,
                                      size_.height));
    }
  }

  void skip_space() {
    while (at_ < file_.size()) {
      at_ = std::min(file_.find_first_not_of(kSpace, at_), file_.size());
      if (at_ == file_.size() || file_[at_] != '#') return;
      at_ = std::min(file_.find_first_of("\r\n", at_), file_.size());
    }
  }

  std::size_t number(std::string_view what, std::size_t max_digits = 32) {
    skip_space();
    if (at_ == file_.size()) fail_truncated("PNM");
    const std::string_view rest = file_.substr(at_, max_digits);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n\v\f#"));
    const auto value = parse_number<std::size_t>(word);
    if (!value) {
      fail_damaged("PNM", fmt::format("line {} has {} where {} should be",
                                      1 + std::ranges::count(file_.substr(0, at_), '\n'),
                                      quote(word.substr(0, 20)), what));
    }
    at_ += word.size();
    return *value;
  }

  std::string_view file_;
  std::size_t at_;
  int kind_;  // The digit after the P.
  ImageSize size_;
  std::size_t white_ = 1;
};

}  // namespace

Array decode_pnm(std::string_view file, Job& job) {
  return PnmReader(file).read(job);
}

std::string encode_pnm(const Array& image, std::string_view /*profile*/) {
  const ImageSize size = image_size(image.shape());
  return fmt::format("P{}\n{} {}\n{}\n", size.channels == 1 ? 5 : 6, size.width, size.height,
                     is_deep(image) ? 65535 : 255)
      .append(is_deep(image) ? as_16bit(image, true) : as_text(image.bytes()));
}

}  // namespace inspan
