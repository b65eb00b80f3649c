#include "terrain/formats/point_text.h"

#include <algorithm>
#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "terrain/formats/point_fields.h"
#include "terrain/formats/point_parser.h"
#include "terrain/formats/text_attributes.h"

namespace inspan {
namespace {

constexpr std::size_t kChunkBytes = 4 * kMebibyte;
constexpr std::size_t kLinesBeforeData = 2000;

/// Gives whole rows, a few megabytes at a time, from UTF-8, UTF-16 or a one-byte encoding.
class Lines {
 public:
  explicit Lines(std::unique_ptr<ByteSource> bytes) : bytes_(std::move(bytes)) {}

  /// False at the end.
  bool next(std::vector<std::string_view>& lines, std::size_t most = SIZE_MAX) {
    lines.clear();
    text_.erase(0, used_);
    if (text_.size() >= kChunkBytes) fail(ErrorCode::bad_input, "a line is longer than 4 MiB");
    const std::string chunk = bytes_->read_up_to(kChunkBytes, [] { return false; });
    text_ += decoder_.decode(chunk);
    const bool is_last = chunk.size() < kChunkBytes;
    for (used_ = 0; used_ < text_.size() && lines.size() < most;) {
      std::size_t end = end_of_line(used_);
      if (has_open_quote(std::string_view(text_).substr(used_, end - used_))) {
        if (text_.size() - end < kLongestCell && !is_last) break;
        end = end_of_row(end);
      }
      if (end + 1 >= text_.size() && !is_last) break;
      lines.push_back(std::string_view(text_).substr(used_, end - used_));
      used_ = std::min(end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1), text_.size());
    }
    return !lines.empty() || !is_last;
  }

 private:
  static constexpr std::size_t kLongestCell = 4096;  // Of those that hold a line break.
  static constexpr std::string_view kCellEnds = ",;\t|\r\n";

  /// Whether a cell begins with a quote that the line does not close.
  static bool has_open_quote(std::string_view line) {
    const std::size_t first = line.find('"');
    return first != std::string_view::npos && !line.starts_with('#') &&
           (first == 0 || kCellEnds.find(line[first - 1]) != std::string_view::npos) &&
           std::ranges::count(line, '"') % 2 == 1;
  }

  [[nodiscard]] std::size_t end_of_line(std::size_t at) const {
    while (at < text_.size() && text_[at] != '\n' && text_[at] != '\r') ++at;
    return at;
  }

  /// Of the line in which that cell closes; `end` if the next quote closes no cell.
  [[nodiscard]] std::size_t end_of_row(std::size_t end) const {
    const std::string_view rest = std::string_view(text_).substr(end, kLongestCell);
    const std::size_t closing = closing_quote(rest, 0);
    const bool ends_cell =
        closing < rest.size() &&
        (closing + 1 == rest.size() || kCellEnds.find(rest[closing + 1]) != std::string_view::npos);
    return ends_cell ? end_of_line(end + closing) : end;
  }

  std::unique_ptr<ByteSource> bytes_;
  TextDecoder decoder_;
  std::string text_;
  std::size_t used_ = 0;
};

class PointText final : public TerrainSource {
 public:
  PointText(std::function<std::unique_ptr<ByteSource>()> open, std::string name,
            ReadOptions reading)
      : open_(std::move(open)), name_(std::move(name)), reading_(std::move(reading)) {
    Lines source(open_());
    std::vector<std::string_view> lines;
    source.next(lines, kLinesBeforeData);
    layout_ = PointLayout::of(lines, reading_);
    units = layout_.units;
    first_point = layout_.first_point;
  }

  void read_points(const TakePoints& take, Job& job) const override {
    std::unique_lock lock(mutex_);
    std::vector<Array> blocks = kept_;
    lock.unlock();
    for (const Array& block : blocks) take(block);
    if (!blocks.empty()) return;

    std::size_t bytes = 0;
    parse(job, {}, [&](const Array& block) {
      take(block);
      blocks.push_back(block);
      bytes += block.bytes().size();
      if (bytes > kMaxTerrainBytesKept) blocks.clear();
    });
    lock.lock();
    kept_ = std::move(blocks);
  }

  std::vector<Attribute> attributes(Job& job) const override { return surveyed(job).list(); }

  void read_features(const TakeFeatures& take, Job& job) const override {
    const TextAttributes columns = surveyed(job);
    if (columns.list().empty()) return TerrainSource::read_features(take, job);
    std::vector<AttributeValue> values;
    parse(
        job, [&](std::span<const std::string_view> fields) { columns.add_values(fields, values); },
        [&](const Array& block) { take(block, std::exchange(values, {})); });
  }

 private:
  using TakeFields = std::function<void(std::span<const std::string_view>)>;

  TextAttributes surveyed(Job& job) const {
    const std::scoped_lock lock(mutex_);
    if (attributes_) return *attributes_;
    TextAttributes columns(layout_);
    if (!columns.list().empty()) {
      parse(
          job, [&](std::span<const std::string_view> fields) { columns.survey(fields); },
          [](const Array& /*block*/) {});
    }
    return attributes_.emplace(std::move(columns));
  }

  /// `take_fields` may be empty. It sees those of each point, before `take` gets its block.
  void parse(Job& job, const TakeFields& take_fields, const TakePoints& take) const {
    Lines source(open_());
    PointParser parser(layout_, reading_);
    std::size_t number = 0;
    while (const std::optional<Array> block =
               next_block(source, parser, number, take_fields, job)) {
      if (!block->empty()) take(*block);
    }
  }

  std::optional<Array> next_block(Lines& source, PointParser& parser, std::size_t& number,
                                  const TakeFields& take_fields, Job& job) const {
    job.checkpoint();
    const ProfileScope scope(job.profiler(), "read");
    try {
      std::vector<std::string_view> lines;
      if (!source.next(lines)) {
        parser.finish();
        return std::nullopt;
      }
      std::vector<double> points;
      points.reserve(lines.size() * kPointWidth);
      for (const std::string_view line : lines) {
        const std::size_t before = points.size();
        parser.add(line, number++, points);
        if (take_fields && points.size() > before) take_fields(parser.fields());
      }
      return points_array(points);
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", name_, error.what());
    }
  }

  std::function<std::unique_ptr<ByteSource>()> open_;
  std::string name_;
  ReadOptions reading_;
  PointLayout layout_;
  mutable std::mutex mutex_;
  mutable std::vector<Array> kept_;
  mutable std::optional<TextAttributes> attributes_;
};

}  // namespace

SourcePtr open_point_text(std::function<std::unique_ptr<ByteSource>()> open, std::string name,
                          const ReadOptions& reading) {
  return std::make_shared<PointText>(std::move(open), std::move(name), reading);
}

}  // namespace inspan
