#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "terrain/formats/point_layout.h"

namespace inspan {

/// Turns the lines of a text file into points, and throws at whatever could be read in two ways.
class PointParser {
 public:
  PointParser(PointLayout layout, const ReadOptions& reading);

  /// `number` counts from 0.
  void add(std::string_view line, std::size_t number, std::vector<double>& points);
  /// Of the line that gave the last point, until the next is added.
  [[nodiscard]] std::span<const std::string_view> fields() const { return fields_; }
  /// After the last line, for the doubts that a later one might have settled.
  void finish() const;

 private:
  /// How one column writes its numbers.
  struct Spelling {
    bool has_bare_number = false;
    std::string doubt;  ///< A number whose mark may as well part thousands, with its line.
  };

  double read(std::string_view field, std::size_t role, std::size_t number);
  void note_spelling(std::string_view field, std::size_t role, std::size_t number);
  void refuse_commented_point(std::string_view line, std::size_t number);
  void refuse_summary(std::string_view line, std::size_t number) const;

  PointLayout layout_;
  double no_data_;
  char thousands_;  // 0 unless the decimal mark was given.
  std::vector<std::size_t> other_columns_;
  std::vector<std::string_view> fields_;
  char mark_ = 0;  // That the numbers have had.
  bool is_mark_decimal_ = false;
  std::array<Spelling, kPointWidth> spellings_;
  std::array<double, 3> sums_{};  // Of the points before the last.
  std::array<double, 3> last_{};
  std::size_t count_ = 0;
};

}  // namespace inspan
