#include "terrain/formats/las/point_cloud.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/las/las_records.h"

namespace inspan {
namespace {

// ASPRS's classes.
constexpr std::size_t kGroundClass = 2;
constexpr std::size_t kLowNoiseClass = 7;
constexpr std::size_t kHighNoiseClass = 18;

using ClassCounts = std::array<std::uint64_t, 256>;

class PointCloud final : public TerrainSource {
 public:
  PointCloud(Bytes file, std::string path, std::string name, const ReadOptions& reading,
             std::function<void()> after_reading)
      : file_(std::move(file)),
        path_(std::move(path)),
        name_(std::move(name)),
        header_(file_.view),
        no_data_(reading.no_data),
        carries_z_(!reading.needs_heights),
        after_reading_(std::move(after_reading)) {
    if (reading.columns || reading.weighted)
      fail(ErrorCode::invalid_argument, "columns and weighted are not for LAS");
    is_taken_.fill(reading.classes.empty());
    is_taken_[kLowNoiseClass] = is_taken_[kHighNoiseClass] = false;
    for (const std::int64_t own : reading.classes)
      is_taken_.at(static_cast<std::size_t>(own)) = true;
  }

  /// The first pass, which counts the classes.
  void survey(const ReadOptions& reading, Job& job) {
    std::size_t bytes = 0;
    const ClassCounts counts = read(false, job, [&](const Array& points, AttributeValues /*none*/) {
      if (bytes == 0) first_point = {points.values<double>()[0], points.values<double>()[1]};
      bytes += points.bytes().size();
      bytes <= kMaxTerrainBytesKept ? kept_.push_back(points) : kept_.clear();
    });
    const std::uint64_t taken = bytes / (kPointWidth * sizeof(double));
    if (taken == 0) {
      std::vector<std::string> present;
      for (std::size_t own = 0; own < counts.size(); ++own) {
        if (counts[own] > 0) present.push_back(std::to_string(own));
      }
      if (present.empty()) fail(ErrorCode::bad_input, "it holds no points");
      fail(ErrorCode::bad_input, "{}: its points are of the classes {}", kNoValidHeight,
           join(present, ", "));
    }
    const std::uint64_t ground = counts[kGroundClass];
    if (reading.needs_heights && reading.classes.empty() && ground > 0 && ground < taken) {
      job.warn(fmt::format(
          "only {} of the {} points of {} are ground; for those alone, set classes to 2", ground,
          taken, name_));
    }
    try {
      points_crs = header_.crs();
    } catch (const Error& error) {
      job.warn(fmt::format("the CRS of {} is left out: {}", name_, error.what()));
    }
    units = Units::of_crs(points_crs);
    units.up = header_.height_unit();
  }

  void read_points(const TakePoints& take, Job& job) const override {
    std::ranges::for_each(kept_, take);
    if (kept_.empty())
      read(false, job, [&](const Array& points, AttributeValues /*none*/) { take(points); });
  }

  std::vector<Attribute> attributes(Job& /*job*/) const override {
    std::vector<Attribute> all;
    for (const char* own :
         {"classification", "intensity", "return_number", "number_of_returns", "point_source_id"})
      all.push_back({own, Attribute::Type::integer});
    if (header_.time_offset() > 0) all.push_back({"gps_time", Attribute::Type::real});
    for (const char* own : {"red", "green", "blue"}) {
      if (header_.colour_offset() > 0) all.push_back({own, Attribute::Type::integer});
    }
    if (carries_z_) all.push_back({"z", Attribute::Type::real});
    return all;
  }

  void read_features(const TakeFeatures& take, Job& job) const override { read(true, job, take); }

 private:
  void add_values(const LasRecord& record, std::vector<AttributeValue>& values) const {
    for (const std::int64_t own :
         std::array<std::int64_t, 5>{record.classification, record.intensity, record.return_number,
                                     record.returns, record.source})
      values.emplace_back(own);
    if (header_.time_offset() > 0) values.emplace_back(record.time);
    for (const std::int64_t level : record.colour) {
      if (header_.colour_offset() > 0) values.emplace_back(level);
    }
  }

  /// Counts all that are not withheld, which stands for deleted.
  ClassCounts read(bool with_values, Job& job, const TakeFeatures& take) const {
    const NextLasRecord next = header_.is_compressed ? laz_records(file_.view, path_, header_)
                                                     : las_records(file_.view, header_);
    const std::size_t block = kPointsInBlock / (with_values ? 8 : 1);
    ClassCounts counts{};
    std::vector<double> numbers;
    std::vector<AttributeValue> values;
    for (std::uint64_t done = 0; done < header_.count;) {
      job.checkpoint();
      for (const std::uint64_t end = done + std::min(block, header_.count - done); done < end;
           ++done) {
        const LasRecord record = next();
        if (record.is_withheld) continue;
        ++counts[record.classification];
        if (!is_taken_[record.classification]) continue;
        const auto along = [&](std::size_t axis) {
          return record.place[axis] * header_.scale[axis] + header_.offset[axis];
        };
        numbers.insert(numbers.end(),
                       {along(0), along(1), along(2) == no_data_ ? NAN : along(2), 1});
        if (with_values) add_values(record, values);
        if (with_values && carries_z_) values.emplace_back(along(2));
      }
      if (after_reading_) after_reading_();
      if (!numbers.empty()) take(points_array(numbers), values);
      numbers.clear();
      values.clear();
    }
    return counts;
  }

  Bytes file_;
  std::string path_;
  std::string name_;
  LasHeader header_;
  std::optional<double> no_data_;
  bool carries_z_;  // As an attribute, since it is not the height.
  std::function<void()> after_reading_;
  std::array<bool, 256> is_taken_{};  // By class.
  std::vector<Array> kept_;
};

}  // namespace

SourcePtr open_point_cloud(Bytes file, std::string path, std::string name,
                           const ReadOptions& reading, Job& job,
                           std::function<void()> after_reading) {
  const auto cloud = std::make_shared<PointCloud>(std::move(file), std::move(path), std::move(name),
                                                  reading, std::move(after_reading));
  cloud->survey(reading, job);
  return cloud;
}

}  // namespace inspan
