#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/column_names.h"
#include "terrain/formats/point_fields.h"
#include "terrain/formats/vector/features.h"
#include "terrain/formats/vector/geometry.h"

namespace inspan {
namespace {

using namespace gdal;
using Type = Attribute::Type;

Type type_of_field(Handle field) {
  switch (api().OGR_Fld_GetType(field)) {
    case kIntegerField:
    case kInteger64Field:
      return api().OGR_Fld_GetSubType(field) == kBooleanSubtype ? Type::flag : Type::integer;
    case kRealField:
      return Type::real;
    case kDateField:
      return Type::date;
    case kDateTimeField:
      return Type::date_time;
    default:
      return Type::text;
  }
}

/// GDAL writes "2024/05/01 12:00:00+02".
std::string iso_time(std::string_view text) {
  std::string time = replace_all(replace_all(text, '/', '-'), ' ', 'T');
  const std::size_t zone = time.find_first_of("+-", time.find('T'));
  if (zone == std::string::npos) return time;
  if (time.substr(zone) == "+00") return time.substr(0, zone) + "Z";
  return time.size() - zone == 3 ? time + ":00" : time.insert(zone + 3, ":");
}

AttributeValue value_in(Handle feature, std::size_t field, Type type) {
  const int at = whole(field);
  if (api().OGR_F_IsFieldSetAndNotNull(feature, at) == 0) return {};
  if (type == Type::real) return api().OGR_F_GetFieldAsDouble(feature, at);
  if (type == Type::integer || type == Type::flag)
    return api().OGR_F_GetFieldAsInteger64(feature, at);
  const std::string_view text = api().OGR_F_GetFieldAsString(feature, at);
  return type == Type::text ? as_utf8(text) : iso_time(text);
}

void widen_to(Point& corner, double x, double y) {
  corner = {std::max(corner.x, std::abs(x)), std::max(corner.y, std::abs(y))};
}

/// The points are read at once and kept. Their attributes are read again when they are wanted.
class PointLayer final : public TerrainSource {
 public:
  PointLayer(VectorLayer layer, std::string name, const ReadOptions& reading, Job& job)
      : layer_(std::move(layer)), name_(std::move(name)) {
    Handle definition = api().OGR_L_GetLayerDefn(layer_.handle);
    for (int at = 0; at < api().OGR_FD_GetFieldCount(definition); ++at) {
      Handle field = api().OGR_FD_GetFieldDefn(definition, at);
      fields_.push_back({as_utf8(api().OGR_Fld_GetNameRef(field)), type_of_field(field)});
    }
    if (fields_.empty() && layer_.format != VectorFormat::geojson &&
        layer_.format != VectorFormat::geopackage)
      job.warn(fmt::format("{} has no attributes; its .dbf file may be missing", name_));
    choose_fields(reading, job);
    read(reading, job);
  }

  void read_points(const TakePoints& take, Job& /*job*/) const override {
    std::ranges::for_each(blocks_, take);
  }

  std::vector<Attribute> attributes(Job& /*job*/) const override {
    std::vector<Attribute> all = fields_;
    if (key_name_) all.insert(all.begin(), {*key_name_, Type::integer});
    if (carries_z_) all.push_back({"z", Type::real});
    return all;
  }

  void read_features(const TakeFeatures& take, Job& job) const override {
    const std::scoped_lock lock(mutex_);
    std::vector<AttributeValue> values;
    std::size_t count = 0;
    auto block = blocks_.begin();
    for_each_feature(layer_, job, [&](Handle feature) {
      for (const auto& [x, y, z] : points_of_feature(feature)) {
        if (block == blocks_.end()) fail(ErrorCode::bad_input, "{} has changed meanwhile", name_);
        if (key_name_) values.emplace_back(api().OGR_F_GetFID(feature));
        for (std::size_t at = 0; at < fields_.size(); ++at)
          values.push_back(value_in(feature, at, fields_[at].type));
        if (carries_z_) values.push_back(std::isnan(z) ? AttributeValue() : z);
        if (++count < block->shape()[0]) continue;
        take(*block++, values);
        values.clear();
        count = 0;
      }
      return true;
    });
    if (block != blocks_.end()) fail(ErrorCode::bad_input, "{} has changed meanwhile", name_);
  }

 private:
  /// Few enough that their attributes take little memory.
  static constexpr std::size_t kFeaturesInBlock = std::size_t{1} << 16U;

  [[nodiscard]] std::string names_of_fields() const {
    std::vector<std::string> names;
    names.reserve(fields_.size());
    for (const Attribute& field : fields_) names.push_back(printable(field.name));
    return names.empty() ? "it has no attributes" : "its attributes are " + join(names, ", ");
  }

  [[nodiscard]] std::optional<std::size_t> field_for(std::size_t role) const {
    std::vector<std::string_view> names;
    names.reserve(fields_.size());
    for (const Attribute& field : fields_) names.emplace_back(field.name);
    return column_for(role, names);
  }

  /// Nothing for the geometry's own z.
  [[nodiscard]] std::optional<std::size_t> field_named(std::string_view name) const {
    const auto found = std::ranges::find(fields_, lower_case(name),
                                         [](const Attribute& it) { return lower_case(it.name); });
    if (found != fields_.end()) return static_cast<std::size_t>(found - fields_.begin());
    if (lower_case(name) == "z") return std::nullopt;
    fail(ErrorCode::invalid_argument, "it has no attribute {}; {}", quote(name), names_of_fields());
  }

  /// The geometry's z, or an attribute that is named like a height. Many files have the heights
  /// there, and for z one placeholder throughout, or 0 where it was never filled in.
  void choose_heights(Job& job) {
    constexpr double kRounding = 0.05;
    const std::optional<std::size_t> field = field_for(2);
    Interval range{HUGE_VAL, -HUGE_VAL};
    bool differs = false;
    bool has_gaps = false;
    for_each_feature(layer_, job, [&](Handle feature) {
      const double stated =
          field ? parse_number<double>(text_of(value_in(feature, *field, fields_[*field].type)))
                      .value_or(NAN)
                : NAN;
      for (const auto& [x, y, z] : points_of_feature(feature)) {
        if (!std::isnan(z)) range = {std::min(range.low, z), std::max(range.high, z)};
        const bool is_apart = !std::isnan(stated) && !(std::abs(z - stated) <= kRounding);
        bool& finding = std::abs(z) > 0 ? differs : has_gaps;
        finding = finding || is_apart;
      }
      return field || !(range.low < range.high);
    });
    const bool is_absent = range.low >= 0 && range.high <= 0;
    if (is_absent || (differs ? range.low == range.high : has_gaps)) {
      height_field_ = field;
      if (field) return;
      fail(ErrorCode::bad_input,
           "its points have no z; name the attribute of the heights as columns (--columns): {}",
           names_of_fields());
    }
    if (!field || !differs) return;
    job.warn(fmt::format("the heights of {} are its points' z; for its attribute {}, set columns",
                         name_, quote(fields_[*field].name)));
  }

  /// GDAL keeps a table's primary key and GeoJSON's whole-number ids apart from the fields. Those
  /// that merely count the features are left out.
  void name_key(bool are_counted) {
    std::string key = as_utf8(api().OGR_L_GetFIDColumn(layer_.handle));
    if (are_counted && (key.empty() || key == "fid")) return;
    if (layer_.format == VectorFormat::geojson) key = "id";
    if (!key.empty() && std::ranges::count(fields_, key, &Attribute::name) == 0) key_name_ = key;
  }

  void choose_fields(const ReadOptions& reading, Job& job) {
    if (!reading.needs_heights) {
      if (reading.columns) fail(ErrorCode::invalid_argument, "columns is for text files");
      return;
    }
    if (reading.columns) {
      std::vector<std::string_view> names = split(*reading.columns, ',');
      // As for a text file. The geometry gives x and y in any case.
      if (names.size() > 2 && column_for(0, std::span(names).first(1)) &&
          column_for(1, std::span(names).subspan(1, 1)))
        names.erase(names.begin(), names.begin() + 2);
      if (names.size() > 2) {
        fail(ErrorCode::invalid_argument,
             "columns must name the attribute of the heights, and any of the weights, not {}",
             quote(*reading.columns));
      }
      height_field_ = field_named(names[0]);
      if (names.size() == 2) weight_field_ = field_named(names[1]);
    } else {
      choose_heights(job);
    }
    if (!reading.weighted || weight_field_) return;
    weight_field_ = field_for(3);
    if (!weight_field_) {
      fail(ErrorCode::bad_input,
           "name the attributes of the heights and the weights as columns: {}", names_of_fields());
    }
  }

  /// Numbers that came from a spreadsheet are often stored as text.
  [[nodiscard]] double number_in(Handle feature, std::size_t field) const {
    const AttributeValue value = value_in(feature, field, fields_[field].type);
    if (const auto* real = std::get_if<double>(&value)) return *real;
    const std::string text = text_of(value);
    const std::optional<double> number = number_in_field(trim(text));
    if (number && text.find(',') == std::string::npos) return *number;
    fail(ErrorCode::bad_input, "the {} of feature {} is {}, which is not a plain number",
         printable(fields_[field].name), api().OGR_F_GetFID(feature), quote(text));
  }

  void read(const ReadOptions& reading, Job& job) {
    std::vector<double> numbers;
    std::size_t left_out = 0;
    Point corner;
    bool are_counted = true;
    std::int64_t next_key = layer_.format == VectorFormat::geopackage ? 1 : 0;
    for_each_feature(layer_, job, [&](Handle feature) {
      are_counted = are_counted && api().OGR_F_GetFID(feature) == next_key++;
      const auto points = points_of_feature(feature);
      left_out += points.empty() ? 1 : 0;
      for (const auto& [x, y, own_z] : points) {
        const double z = !reading.needs_heights
                             ? 0
                             : (height_field_ ? number_in(feature, *height_field_) : own_z);
        numbers.insert(numbers.end(), {x, y, z == reading.no_data ? NAN : z,
                                       weight_field_ ? number_in(feature, *weight_field_) : 1});
        widen_to(corner, x, y);
        if (std::abs(own_z) > 0) carries_z_ = !reading.needs_heights || height_field_;
        if (numbers.size() < kFeaturesInBlock * kPointWidth) continue;
        blocks_.push_back(points_array(numbers));
        numbers.clear();
      }
      return true;
    });
    if (!numbers.empty()) blocks_.push_back(points_array(numbers));
    if (blocks_.empty()) fail(ErrorCode::bad_input, "it holds no points");
    if (left_out > 0)
      job.warn(fmt::format("{} features of {} are no points, and are left out", left_out, name_));
    name_key(are_counted);
    first_point = {blocks_[0].values<double>()[0], blocks_[0].values<double>()[1]};
    points_crs = crs_of_layer(layer_, corner);
    units = Units::of_crs(points_crs);
    if (!height_field_) return;
    units.up = unit_in_name(fields_[*height_field_].name);
    units.is_depth = names_depth(fields_[*height_field_].name);
  }

  VectorLayer layer_;
  std::string name_;
  std::vector<Attribute> fields_;
  std::optional<std::string> key_name_;
  bool carries_z_ = false;  // As an attribute, since it is not the height.
  std::optional<std::size_t> height_field_;
  std::optional<std::size_t> weight_field_;
  std::vector<Array> blocks_;
  mutable std::mutex mutex_;
};

SourcePtr polygons_in(const VectorLayer& layer, Job& job) {
  auto source = std::make_shared<TerrainSource>();
  for_each_feature(layer, job, [&](Handle feature) {
    std::ranges::move(polygons_of_feature(feature), std::back_inserter(source->polygons));
    return true;
  });
  const Boundary whole(source->polygons, false);
  Point corner;
  widen_to(corner, whole.x.low, whole.y.low);
  widen_to(corner, whole.x.high, whole.y.high);
  source->points_crs = crs_of_layer(layer, corner);
  source->units = Units::of_crs(source->points_crs);
  return source;
}

}  // namespace

SourcePtr open_features(const std::vector<VectorLayer>& layers, const std::string& name,
                        const ReadOptions& reading, Job& job) {
  const VectorLayer layer = choose_layer(layers, reading.layer, reading.as_boundary, job);
  const ErrorCapture quiet;
  if (reading.as_boundary) return polygons_in(layer, job);
  return std::make_shared<PointLayer>(layer, name, reading, job);
}

}  // namespace inspan
