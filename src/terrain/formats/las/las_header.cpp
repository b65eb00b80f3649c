#include "terrain/formats/las/las_header.h"

#include <bit>
#include <cmath>
#include <vector>

#include "core/text.h"
#include "io/byte_reader.h"
#include "terrain/formats/crs.h"
#include "terrain/formats/gdal_files.h"
#include "terrain/units.h"

namespace inspan {
namespace {

// Of each format of points.
constexpr std::array<std::size_t, 11> kRecordBytes = {20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67};
constexpr std::array<std::size_t, 11> kTimeOffsets = {0, 20, 0, 20, 20, 20, 22, 22, 22, 22, 22};
constexpr std::array<std::size_t, 11> kColourOffsets = {0, 0, 20, 28, 0, 28, 0, 30, 30, 0, 30};

constexpr std::uint32_t kWktRecord = 2112;
constexpr std::uint32_t kKeysTag = 34735;
constexpr std::uint32_t kKeyDoublesTag = 34736;
constexpr std::uint32_t kKeyTextsTag = 34737;
constexpr std::size_t kKeyBytes = 8;

/// Some writers pad the directory with keys of zeros, for which GDAL would refuse it all.
std::string without_empty_keys(std::string_view directory) {
  std::string keys;
  for (std::size_t at = kKeyBytes; at + kKeyBytes <= directory.size(); at += kKeyBytes) {
    if (ByteReader{directory, "LAS"}.number(at, 2) != 0) keys += directory.substr(at, kKeyBytes);
  }
  std::string head(directory.substr(0, 6));
  append_little_endian(head, keys.size() / kKeyBytes, 2);
  return head + keys;
}

/// A TIFF of one pixel, as GDAL reads GeoTIFF's keys from nothing else.
std::string tiff_with(std::string_view keys, std::string_view doubles, std::string_view texts) {
  constexpr std::size_t kAscii = 2;
  constexpr std::size_t kShort = 3;
  constexpr std::size_t kDouble = 12;
  constexpr std::size_t kPixelAt = 8;
  std::string data(2, '\0');
  // The tag, type, count, and value or offset. The width, height, bits, colours and strip come
  // first.
  std::vector<std::array<std::size_t, 4>> entries = {
      {256, kShort, 1, 1}, {257, kShort, 1, 1},        {258, kShort, 1, 8},
      {262, kShort, 1, 1}, {273, kShort, 1, kPixelAt}, {279, kShort, 1, 1}};
  const auto add = [&](std::size_t tag, std::size_t type, std::size_t size,
                       std::string_view bytes) {
    if (bytes.size() <= 4) return;  // So little would lie in the entry itself, and says nothing.
    entries.push_back({tag, type, bytes.size() / size, kPixelAt + data.size()});
    data.append(bytes).append(bytes.size() % 2, '\0');
  };
  add(kKeysTag, kShort, 2, keys);
  add(kKeyDoublesTag, kDouble, 8, doubles);
  add(kKeyTextsTag, kAscii, 1, replace_all(texts, '\0', '|') + '\0');
  std::string tiff("II*\0", 4);
  append_little_endian(tiff, kPixelAt + data.size(), 4);
  append_little_endian(tiff += data, entries.size(), 2);
  for (const auto& entry : entries) {
    for (std::size_t at = 0; at < entry.size(); ++at)
      append_little_endian(tiff, entry[at], at < 2 ? 2 : 4);
  }
  return tiff.append(4, '\0');
}

}  // namespace

LasHeader::LasHeader(std::string_view file) {
  const ByteReader reader{file, "LAS"};
  const std::uint32_t minor = reader.number(25, 1);
  if (reader.number(24, 1) != 1 || minor > 4) {
    fail(ErrorCode::unsupported_format, "it is LAS {}.{}, and this inspan reads up to 1.4",
         reader.number(24, 1), minor);
  }
  prefers_wkt_ = (reader.number(6, 2) & 0x10U) != 0;
  first_byte = reader.number(96, 4);
  is_compressed = reader.number(104, 1) >= 0x40;
  format = reader.number(104, 1) & 0x3FU;
  record_bytes = reader.number(105, 2);
  if (format >= kRecordBytes.size() || record_bytes < kRecordBytes.at(format))
    fail_damaged("LAS",
                 fmt::format("its points have the format {} and {} bytes", format, record_bytes));
  count = reader.number(107, 4);
  if (minor == 4 && reader.wide_number(247) > 0) count = reader.wide_number(247);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    scale[axis] = std::bit_cast<double>(reader.wide_number(131 + 8 * axis));
    offset[axis] = std::bit_cast<double>(reader.wide_number(155 + 8 * axis));
    if (scale[axis] == 0 || !(std::abs(scale[axis]) + std::abs(offset[axis]) < 1e100))
      fail_damaged("LAS", "a scale or an offset is no number");
  }
  if (first_byte < 227) fail_damaged("LAS", "its points begin within its header");
  if (first_byte > file.size() ||
      (!is_compressed && count > (file.size() - first_byte) / record_bytes))
    fail_truncated("LAS");

  // Some files count more variable-length records than lie before their points.
  constexpr std::size_t kHeadBytes = 54;
  std::size_t at = reader.number(94, 2);
  for (std::uint32_t left = reader.number(100, 4); left > 0 && at + kHeadBytes <= first_byte;
       --left) {
    const std::size_t size = reader.number(at + 20, 2);
    note_record(reader.slice(at, kHeadBytes), reader.slice(at + kHeadBytes, size));
    at += kHeadBytes + size;
  }
  if (minor < 4) return;
  constexpr std::size_t kExtendedHeadBytes = 60;
  at = reader.wide_number(235);
  for (std::uint32_t left = reader.number(243, 4); left > 0; --left) {
    const std::string_view head = reader.slice(at, kExtendedHeadBytes);
    const std::size_t size = reader.wide_number(at + 20);
    note_record(head, reader.slice(at + kExtendedHeadBytes, size));
    at += kExtendedHeadBytes + size;
  }
}

void LasHeader::note_record(std::string_view head, std::string_view contents) {
  if (!head.substr(2).starts_with("LASF_Projection")) return;
  const std::uint32_t id = ByteReader{head, "LAS"}.number(18, 2);
  if (id == kWktRecord) wkt_ = trim(contents.substr(0, contents.find('\0')));
  if (id == kKeysTag) keys_ = contents;
  if (id == kKeyDoublesTag) key_doubles_ = contents;
  if (id == kKeyTextsTag) key_texts_ = contents;
}

std::size_t LasHeader::time_offset() const {
  return kTimeOffsets.at(format);
}

std::size_t LasHeader::colour_offset() const {
  return kColourOffsets.at(format);
}

std::string LasHeader::crs() const {
  using namespace gdal;
  const bool has_keys = keys_.size() > kKeyBytes;
  if (wkt_.ends_with(']') && (prefers_wkt_ || !has_keys)) return wkt_of(wkt_);
  if (!has_keys) return "";
  const std::string tiff = tiff_with(without_empty_keys(keys_), key_doubles_, key_texts_);
  const ErrorCapture quiet;
  const ThreadOption with_heights("GTIFF_REPORT_COMPD_CS", "YES");
  const MemoryFiles files;
  files.put("", tiff);
  constexpr std::array<const char*, 2> kDrivers = {"GTiff", nullptr};
  const Dataset dataset(
      api().GDALOpenEx(files.path().c_str(), kOpenRaster, kDrivers.data(), nullptr, nullptr),
      close_quietly);
  const char* stated = dataset != nullptr ? api().GDALGetProjectionRef(dataset.get()) : nullptr;
  const std::string wkt = stated != nullptr ? stated : "";
  // Keys that state only units give a system that is nowhere.
  return wkt.find("GEOG") != std::string::npos ? wkt : "";
}

double LasHeader::height_unit() const {
  constexpr std::uint32_t kVerticalUnitsKey = 4099;
  constexpr std::uint32_t kMetre = 9001;  // EPSG's codes of the two feet follow it.
  constexpr std::array kUnits = {"m", "ft", "us-ft"};
  const ByteReader reader{keys_, "LAS"};
  for (std::size_t at = kKeyBytes; at + kKeyBytes <= keys_.size(); at += kKeyBytes) {
    const std::uint32_t unit = reader.number(at + 6, 2) - kMetre;
    if (reader.number(at, 2) == kVerticalUnitsKey && unit < kUnits.size())
      return metres_in(kUnits.at(unit));
  }
  return 0;
}

}  // namespace inspan
