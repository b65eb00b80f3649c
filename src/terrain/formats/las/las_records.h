#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "terrain/formats/las/las_header.h"

namespace inspan {

struct LasRecord {
  std::array<std::int32_t, 3> place{};  ///< Before the header's scale and offset.
  std::uint16_t intensity = 0;
  std::uint8_t return_number = 0;
  std::uint8_t returns = 0;
  std::uint8_t classification = 0;
  bool is_withheld = false;
  std::uint16_t source = 0;
  double time = 0;
  std::array<std::uint16_t, 3> colour{};
};

/// Each call gives the next of the header's count.
using NextLasRecord = std::function<LasRecord()>;

/// Of a file that is not compressed.
NextLasRecord las_records(std::string_view file, const LasHeader& header);
/// Of one that is, through LASzip, which is opened on first need. It opens `path`; or if that is
/// empty, a copy of `file`.
NextLasRecord laz_records(std::string_view file, const std::string& path, const LasHeader& header);

/// Its version and folder.
std::string describe_laszip();

}  // namespace inspan
