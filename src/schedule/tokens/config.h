#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspan/devices.h"
#include "inspan/run.h"
#include "schedule/tokens/policy.h"

namespace inspan {

/// What the configuration file says of one node. docs/sharing.md has its format.
class SharingConfig {
 public:
  /// The settings of one table.
  struct Section {
    std::string gpu{};  ///< An id or a PCI address; empty for all.
    std::optional<Policy> policy{};
    std::optional<double> max_load{};
    std::optional<double> max_memory{};
    std::optional<std::vector<std::string>> stages{};
  };

  SharingConfig() = default;
  /// Checks all of the file, and keeps what applies to this host. Errors begin with the line.
  static SharingConfig parse(std::string_view toml, const std::string& host);
  /// From the usual files and INSPAN_POLICY.
  static SharingConfig of_machine();

  [[nodiscard]] Policy policy_for(const RunOptions& options, const DeviceInfo& device) const;
  /// Whether that is of this kind whatever the device.
  [[nodiscard]] bool is_everywhere(Policy::Kind kind, const RunOptions& options) const;
  [[nodiscard]] int rank_of(const RunOptions& options, std::string_view operation,
                            std::string_view task, int ranks_below = 0) const;

 private:
  [[nodiscard]] std::optional<Policy> chosen(const RunOptions& options) const;

  std::vector<Section> sections_;  // A later one wins.
  std::optional<Policy> from_environment_;
};

}  // namespace inspan
