#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"

// The stages that the vision pipelines are made of. Each gives the same result on every device,
// split and thread count. docs/reference.md gives each field's meaning and range; `picture` asks
// for the output of that name.

namespace inspan {

struct ImageResult : Result {
  Array image;  ///< uint8: (height, width), or (height, width, 3).
  Array picture;
};

struct GreyParameters {
  bool picture = false;
};

INSPAN_API ImageResult grey(const Array& image, const GreyParameters& parameters = {},
                            const RunOptions& options = {});

struct SubtractParameters {
  bool absolute = true;
  bool picture = false;
};

/// The operation `subtract`; the array language has that name.
INSPAN_API ImageResult subtract_image(const Array& image, const Array& background,
                                      const SubtractParameters& parameters = {},
                                      const RunOptions& options = {});

struct ThresholdParameters {
  std::optional<std::int64_t> level{};
  std::optional<double> local{};
  bool invert = false;
  bool picture = false;
};

struct ThresholdResult : ImageResult {
  std::int64_t level = 0;
};

INSPAN_API ThresholdResult threshold(const Array& image, const ThresholdParameters& parameters = {},
                                     const RunOptions& options = {});

struct BlurParameters {
  double sigma = 1;
  bool picture = false;
};

INSPAN_API ImageResult blur(const Array& image, const BlurParameters& parameters = {},
                            const RunOptions& options = {});

struct EdgesParameters {
  std::optional<std::int64_t> low{};
  std::optional<std::int64_t> high{};
  bool picture = false;
};

INSPAN_API ImageResult edges(const Array& image, const EdgesParameters& parameters = {},
                             const RunOptions& options = {});

struct BlobsParameters {
  bool diagonal = true;
  std::int64_t min_area = 1;
  bool labels = false;
  bool picture = false;
  std::optional<Size> picture_size{};
};

struct BlobsResult : Result {
  Array boxes;    ///< int32, a row of x, y, width, height for each blob; largest first.
  Array areas;    ///< int32, pixels.
  Array centres;  ///< float64, a row of x, y for each.
  Array labels;   ///< int32, (height, width): 0, or 1 more than the blob's row.
  Array picture;
};

INSPAN_API BlobsResult blobs(const Array& image, const BlobsParameters& parameters = {},
                             const RunOptions& options = {});

struct WarpParameters {
  std::vector<double> matrix{};
  std::vector<double> corners{};
  std::optional<Size> size{};
  std::int64_t fill = 0;
  bool extend = false;
  bool picture = false;
};

INSPAN_API ImageResult warp(const Array& image, const WarpParameters& parameters,
                            const RunOptions& options = {});

}  // namespace inspan
