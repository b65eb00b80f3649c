// AMBER's trajectories and restart files, in the classic formats of NetCDF, which its convention
// prescribes. libnetcdf would copy whole frames, on one thread at a time; here they stay mapped.

#include <map>

#include "core/text.h"
#include "io/byte_reader.h"
#include "structure/formats/formats.h"
#include "structure/formats/packed_numbers.h"

namespace inspan {
namespace {

constexpr std::uint32_t kNetcdfFloat = 5;
constexpr std::uint32_t kNetcdfDouble = 6;

struct NetcdfVariable {
  std::vector<std::size_t> shape;  ///< Of one record.
  bool has_records = false;
  std::uint32_t type = 0;
  std::size_t width = 0;  ///< The bytes of a value.
  std::size_t bytes = 0;  ///< Of one record.
  std::size_t offset = 0;
  double scale = 1;
  std::string_view units;

  [[nodiscard]] bool is_real() const { return type == kNetcdfFloat || type == kNetcdfDouble; }
};

class NetcdfHeader {
 public:
  explicit NetcdfHeader(std::string_view bytes) : file_{bytes, "NetCDF", true}, version_(bytes[3]) {
    records = take_count();
    std::vector<std::size_t> lengths;  // 0 for the axis of the records.
    for (std::size_t left = take_list(); left > 0; --left) {
      take_values(1);
      lengths.push_back(take_count());
    }
    NetcdfVariable whole;
    take_attributes(whole);
    for (std::size_t left = take_list(); left > 0; --left) take_variable(lengths);
  }

  std::size_t records = 0;
  std::size_t record_bytes = 0;
  std::map<std::string_view, NetcdfVariable> variables;

 private:
  std::size_t take(std::size_t width) {
    at_ += width;
    return width == 4 ? file_.number(at_ - 4, 4) : file_.wide_number(at_ - 8);
  }
  std::size_t take_count() { return take(version_ == 5 ? 8 : 4); }
  /// Passes the tag that says what it lists.
  std::size_t take_list() {
    take(4);
    return take_count();
  }

  std::string_view take_values(std::size_t width) {
    const std::size_t count = std::min(take_count(), file_.bytes.size());
    const std::string_view values = file_.slice(at_, count * width);
    at_ += round_up(values.size(), 4);
    return values;
  }

  static std::size_t width_of(std::size_t type) {
    constexpr std::array<std::size_t, 11> kWidths = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    if (type - 1 >= kWidths.size()) fail_damaged("NetCDF", "it has an unknown type");
    return kWidths[type - 1];
  }

  void take_attributes(NetcdfVariable& variable) {
    for (std::size_t left = take_list(); left > 0; --left) {
      const std::string_view name = take_values(1);
      const std::size_t type = take(4);
      const std::string_view values = take_values(width_of(type));
      if (name == "units") variable.units = values.substr(0, values.find('\0'));
      if (name != "scale_factor" || values.empty()) continue;
      if (type == kNetcdfFloat) variable.scale = real_at<float>(&values.front(), true);
      if (type == kNetcdfDouble) variable.scale = real_at<double>(&values.front(), true);
    }
  }

  void take_variable(const std::vector<std::size_t>& lengths) {
    constexpr std::size_t kMaxBytes = std::size_t{1} << 48U;
    const std::string_view name = take_values(1);
    NetcdfVariable variable;
    for (std::size_t left = take_count(); left > 0; --left) {
      const std::size_t axis = take_count();
      if (axis >= lengths.size()) fail_damaged("NetCDF", "a variable has an unknown axis");
      if (lengths[axis] == 0) variable.has_records = true;
      if (lengths[axis] > 0) variable.shape.push_back(lengths[axis]);
    }
    take_attributes(variable);
    variable.type = static_cast<std::uint32_t>(take(4));
    variable.bytes = variable.width = width_of(variable.type);
    for (const std::size_t length : variable.shape) {
      if (length > kMaxBytes / variable.bytes) fail_damaged("NetCDF", "a variable is too large");
      variable.bytes *= length;
    }
    take_count();  // Its size again, which need not fit.
    variable.offset = std::min(take(version_ == 1 ? 4 : 8), kMaxBytes);
    if (variable.has_records)
      record_bytes = std::min(record_bytes + round_up(variable.bytes, 4), kMaxBytes);
    variables[name] = std::move(variable);
  }

  ByteReader file_;
  char version_;
  std::size_t at_ = 4;
};

class AmberNetcdf final : public Ensemble {
 public:
  AmberNetcdf(std::string_view bytes, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)), file_{bytes, "NetCDF", true}, header_(bytes) {
    const auto found = header_.variables.find("coordinates");
    if (found == header_.variables.end() || !found->second.is_real() ||
        found->second.shape.size() != 2 || found->second.shape[1] != 3) {
      fail(ErrorCode::unsupported_format,
           "the NetCDF file has no coordinates of atoms, as AMBER's convention has them");
    }
    coordinates_ = &found->second;
    if (atoms(0) > kMaxAtoms) fail_damaged("NetCDF", fmt::format("it claims {} atoms", atoms(0)));
    if (const std::string_view units = coordinates_->units;
        !units.empty() && !lower_case(units).starts_with("angstrom")) {
      fail(ErrorCode::unsupported_format, "its coordinates are in {}, not angstroms", quote(units));
    }
    time_ = find("time", {});
    lengths_ = find("cell_lengths", {3});
    angles_ = find("cell_angles", {3});
    count_frames();
    is_trajectory = true;
  }

  [[nodiscard]] std::size_t atoms(std::size_t /*frame*/) const override {
    return coordinates_->shape[0];
  }

  [[nodiscard]] std::optional<PeriodicBox> box(std::size_t frame) const override {
    if (lengths_ == nullptr || angles_ == nullptr) return std::nullopt;
    std::array<double, 6> cell{};
    for (std::size_t at = 0; at < cell.size(); ++at)
      cell[at] = real(at < 3 ? *lengths_ : *angles_, frame, at % 3);
    return PeriodicBox::of_cell(cell);
  }

  [[nodiscard]] std::optional<double> time(std::size_t frame) const override {
    constexpr double kFillValue = 9e36;  // Or more, where nothing was written.
    if (time_ == nullptr || !(std::abs(real(*time_, 0, 0)) < kFillValue)) return std::nullopt;
    return real(*time_, frame, 0);
  }

  [[nodiscard]] Positions positions(std::size_t frame, const AtomIndices* wanted,
                                    std::vector<float>& scratch) const override {
    return big_endian_positions(values(*coordinates_, frame), coordinates_->width,
                                coordinates_->scale, wanted, scratch);
  }

 private:
  [[nodiscard]] const NetcdfVariable* find(std::string_view variable,
                                           const std::vector<std::size_t>& shape) const {
    const auto found = header_.variables.find(variable);
    const bool fits =
        found != header_.variables.end() && found->second.is_real() && found->second.shape == shape;
    return fits ? &found->second : nullptr;
  }

  /// A restart file has no records. A run that was killed may have written fewer than it counted.
  void count_frames() {
    constexpr std::size_t kUncounted = 0xFFFFFFFF;
    const std::size_t stated = coordinates_->has_records ? header_.records : 1;
    if (stated == 0) fail(ErrorCode::bad_input, "the NetCDF file has no frames");
    frames = stated;
    for (const NetcdfVariable* variable : {coordinates_, time_, lengths_, angles_}) {
      if (variable == nullptr) continue;
      const std::size_t end = variable->offset + values(*variable, 0).size();
      const std::size_t size =
          variable == coordinates_ ? std::max(written_size(file_.bytes), end) : file_.bytes.size();
      if (variable->has_records) frames = std::min(frames, 1 + (size - end) / header_.record_bytes);
    }
    is_complete = frames == stated || stated == kUncounted || stated == SIZE_MAX;
  }

  [[nodiscard]] std::string_view values(const NetcdfVariable& variable, std::size_t frame) const {
    return file_.slice(variable.offset + (variable.has_records ? frame * header_.record_bytes : 0),
                       variable.bytes);
  }

  [[nodiscard]] double real(const NetcdfVariable& variable, std::size_t frame,
                            std::size_t at) const {
    return variable.scale * big_endian_real(values(variable, frame), variable.width, at);
  }

  std::shared_ptr<const void> owner_;
  ByteReader file_;
  NetcdfHeader header_;
  // Within the header. All but the first may be null.
  const NetcdfVariable* coordinates_ = nullptr;
  const NetcdfVariable* time_ = nullptr;
  const NetcdfVariable* lengths_ = nullptr;
  const NetcdfVariable* angles_ = nullptr;
};

}  // namespace

bool is_netcdf(std::string_view bytes) {
  return bytes.starts_with("CDF\1") || bytes.starts_with("CDF\2") || bytes.starts_with("CDF\5");
}

std::shared_ptr<Ensemble> read_netcdf(std::string_view bytes, std::shared_ptr<const void> owner) {
  return std::make_shared<AmberNetcdf>(bytes, std::move(owner));
}

}  // namespace inspan
