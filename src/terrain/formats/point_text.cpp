#include "terrain/formats/point_text.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "terrain/formats/point_layout.h"

namespace inspan {
namespace {

constexpr std::size_t kChunkBytes = 4 * kMebibyte;
constexpr std::size_t kMaxBytesKept = 256 * kMebibyte;
constexpr std::size_t kLinesBeforeData = 2000;

/// Gives whole lines, a few megabytes at a time, from UTF-8, UTF-16 or a one-byte encoding.
class Lines {
 public:
  explicit Lines(std::unique_ptr<ByteSource> bytes) : bytes_(std::move(bytes)) {}

  /// False at the end.
  bool next(std::vector<std::string_view>& lines) {
    lines.clear();
    text_.erase(0, used_);
    if (text_.size() >= kChunkBytes) fail(ErrorCode::bad_input, "a line is longer than 4 MiB");
    const std::string chunk = bytes_->read_up_to(kChunkBytes, [] { return false; });
    text_ += decoder_.decode(chunk);
    const bool is_last = chunk.size() < kChunkBytes;
    for (used_ = 0; used_ < text_.size();) {
      const auto stop =
          std::find_if(text_.begin() + static_cast<std::ptrdiff_t>(used_), text_.end(),
                       [](char letter) { return letter == '\n' || letter == '\r'; });
      const auto end = static_cast<std::size_t>(stop - text_.begin());
      if (end + 1 >= text_.size() && !is_last) break;
      lines.push_back(std::string_view(text_).substr(used_, end - used_));
      used_ = std::min(end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1), text_.size());
    }
    return !lines.empty() || !is_last;
  }

 private:
  std::unique_ptr<ByteSource> bytes_;
  TextDecoder decoder_;
  std::string text_;
  std::size_t used_ = 0;
};

class Parser {
 public:
  Parser(PointLayout layout, std::optional<double> no_data)
      : layout_(std::move(layout)), no_data_(no_data.value_or(NAN)) {}

  /// `number` counts from 0.
  void add(std::string_view line, std::size_t number, std::vector<double>& points) {
    if (number < layout_.first_line || is_no_data_line(line)) return;
    split_fields(line, layout_.separator, fields_);
    if (fields_.size() != layout_.width && layout_.separator == '\t')
      split_fields(line, ' ', fields_);
    while (fields_.size() > layout_.width && fields_.back().empty()) fields_.pop_back();
    if (fields_.size() <= std::ranges::max(layout_.columns) || fields_.size() > layout_.width) {
      fail(ErrorCode::bad_input, "line {} has {} fields, and the first point has {}: {}",
           number + 1, fields_.size(), layout_.width, quote(line));
    }
    std::array<double, kPointWidth> point = {0, 0, 0, 1};
    for (std::size_t role = 0; role < layout_.columns.size(); ++role) {
      point[role] = read(fields_[layout_.columns[role]], number);
    }
    if (point[2] == no_data_) point[2] = NAN;
    if (std::isfinite(point[0] + point[1])) points.insert(points.end(), point.begin(), point.end());
  }

 private:
  double read(std::string_view field, std::size_t number) {
    const std::optional<double> value = number_in_field(field);
    if (!value) fail(ErrorCode::bad_input, "line {}: {} is not a number", number + 1, quote(field));
    has_points_ = has_points_ || field.find('.') != std::string_view::npos;
    has_commas_ = has_commas_ || field.find(',') != std::string_view::npos;
    if (!has_points_ || !has_commas_) return *value;
    fail(ErrorCode::bad_input,
         "line {}: with both points and commas in its numbers, {} is ambiguous", number + 1,
         quote(field));
  }

  PointLayout layout_;
  double no_data_;
  std::vector<std::string_view> fields_;
  bool has_points_ = false;
  bool has_commas_ = false;
};

class PointText final : public TerrainSource {
 public:
  PointText(std::function<std::unique_ptr<ByteSource>()> open, std::string name,
            ReadOptions reading)
      : open_(std::move(open)), name_(std::move(name)), reading_(std::move(reading)) {}

  void read_points(const TakePoints& take, Job& job) const override {
    std::unique_lock lock(mutex_);
    std::vector<Array> blocks = kept_;
    lock.unlock();
    for (const Array& block : blocks) take(block);
    if (!blocks.empty()) return;

    std::size_t bytes = 0;
    Lines source(open_());
    std::optional<Parser> parser;
    std::size_t number = 0;
    while (const std::optional<Array> block = next_block(source, parser, number, job)) {
      if (block->empty()) continue;
      take(*block);
      blocks.push_back(*block);
      bytes += block->bytes().size();
      if (bytes > kMaxBytesKept) blocks.clear();
    }
    lock.lock();
    kept_ = std::move(blocks);
  }

 private:
  std::optional<Array> next_block(Lines& source, std::optional<Parser>& parser, std::size_t& number,
                                  Job& job) const {
    job.checkpoint();
    const ProfileScope scope(job.profiler(), "read");
    try {
      std::vector<std::string_view> lines;
      if (!source.next(lines) && parser) return std::nullopt;
      if (!parser) {
        parser.emplace(
            PointLayout::of(std::span(lines).first(std::min(lines.size(), kLinesBeforeData)),
                            reading_),
            reading_.no_data);
      }
      std::vector<double> points;
      points.reserve(lines.size() * kPointWidth);
      for (const std::string_view line : lines) parser->add(line, number++, points);
      return Array::copy(points, {points.size() / kPointWidth, kPointWidth});
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", name_, error.what());
    }
  }

  std::function<std::unique_ptr<ByteSource>()> open_;
  std::string name_;
  ReadOptions reading_;
  mutable std::mutex mutex_;
  mutable std::vector<Array> kept_;
};

}  // namespace

SourcePtr open_point_text(std::function<std::unique_ptr<ByteSource>()> open, std::string name,
                          const ReadOptions& reading) {
  return std::make_shared<PointText>(std::move(open), std::move(name), reading);
}

}  // namespace inspan
