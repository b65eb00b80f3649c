#pragma once

#include "inspan/search.h"
#include "schema/data_kind.h"

namespace inspan {

/// A Structure.
extern const DataKind kStructure;
/// A vector of them, in an Object.
extern const DataKind kStructures;
/// A StructureIndex.
extern const DataKind kStructureIndex;

/// An output that programs get as an Array, and a CSV or TSV file as a table with a header.
struct LabelledArray {
  struct Label {
    std::string name;
    std::function<std::string(std::size_t row)> cell;  ///< Ready for the file.
  };

  Array values;                      ///< float64, row by row.
  std::vector<std::string> columns;  ///< Of those.
  std::vector<Label> labels{};       ///< The columns before them.
};
extern const DataKind kLabelledArray;
/// A string of lines with tabs, in the columns of BLAST's tabular output.
extern const DataKind kBlastTable;

}  // namespace inspan
