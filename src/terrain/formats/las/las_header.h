#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace inspan {

constexpr std::string_view kLasMagic = "LASF";

/// What a LAS or LAZ file, of versions 1.0 to 1.4, says before and after its points.
struct LasHeader {
  /// Throws if it is damaged. The file's bytes must outlive it.
  explicit LasHeader(std::string_view file);

  /// Formats from 6 on have wider classes and counts of returns.
  [[nodiscard]] bool is_extended() const { return format >= 6; }
  /// Where these lie in a record; 0 if it has none.
  [[nodiscard]] std::size_t time_offset() const;
  [[nodiscard]] std::size_t colour_offset() const;

  /// WKT, or empty. Throws if GDAL is missing, or cannot make it out.
  [[nodiscard]] std::string crs() const;
  /// Metres in a unit of z, if the GeoTIFF keys state it; else 0.
  [[nodiscard]] double height_unit() const;

  std::uint32_t format = 0;
  bool is_compressed = false;
  std::size_t first_byte = 0;  ///< Of the points.
  std::size_t record_bytes = 0;
  std::uint64_t count = 0;
  std::array<double, 3> scale{};
  std::array<double, 3> offset{};

 private:
  void note_record(std::string_view head, std::string_view contents);

  bool prefers_wkt_ = false;
  std::string_view wkt_;
  // GeoTIFF's three tags.
  std::string_view keys_;
  std::string_view key_doubles_;
  std::string_view key_texts_;
};

}  // namespace inspan
