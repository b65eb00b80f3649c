#pragma once
#include <memory>

#include "core/memory/lru_cache.h"
#include "image/cascade/model.h"

namespace inspan {

class Storage;
struct BandTables;

/// The cascade as scan.cl reads it. Each device gets it once.
struct DeviceProgram {
  explicit DeviceProgram(const CascadeModel& model);

  /// A corner is x + (y << 16), with the top bit set if it is tilted. A leaf is the complement of
  /// its gain.
  std::shared_ptr<Storage> nodes;
  std::shared_ptr<Storage> trees;
  std::shared_ptr<Storage> stages;
  std::shared_ptr<LruCache<const BandTables, 16>> recent_tables;
};

}  // namespace inspan
