#include "terrain/formats/las/las_records.h"

#include <bit>
#include <cstring>
#include <utility>

namespace inspan {

NextLasRecord las_records(std::string_view file, const LasHeader& header) {
  static_assert(std::endian::native == std::endian::little);
  return [next = file.begin() + header.first_byte, header, time = header.time_offset(),
          colour = header.colour_offset()]() mutable {
    const char* bytes = std::exchange(next, next + header.record_bytes);
    const auto read = [&](std::size_t offset, auto& to) {
      std::memcpy(&to, bytes + offset, sizeof to);
    };
    const auto bits = [&](std::size_t offset, unsigned first, unsigned count) {
      return static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[offset]) >> first &
                                       ((1U << count) - 1));
    };
    const bool is_extended = header.is_extended();
    LasRecord record;
    read(0, record.place);
    read(12, record.intensity);
    record.return_number = bits(14, 0, is_extended ? 4 : 3);
    record.returns = is_extended ? bits(14, 4, 4) : bits(14, 3, 3);
    record.classification = is_extended ? bits(16, 0, 8) : bits(15, 0, 5);
    record.is_withheld = bits(15, is_extended ? 2 : 7, 1) != 0;
    read(is_extended ? 20 : 18, record.source);
    if (time > 0) read(time, record.time);
    if (colour > 0) read(colour, record.colour);
    return record;
  };
}

}  // namespace inspan
