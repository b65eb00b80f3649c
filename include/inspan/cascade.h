#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inspan/api.h"
#include "inspan/box.h"

namespace inspan {

struct LoadedCascade;

/// A Haar or LBP cascade in one of OpenCV's XML formats. It never changes: copies share it, and any
/// number of threads may detect with it at once.
class INSPAN_API Cascade {
 public:
  /// A file, or the name of an installed one, such as "face" or "eye". A name wins: write "./face"
  /// for the file.
  static Cascade load(const std::string& name_or_file);
  /// The contents of a file.
  static Cascade parse(std::string_view xml);

  /// The smallest object that it can find.
  [[nodiscard]] Size window() const;
  /// Internal.
  [[nodiscard]] const LoadedCascade& loaded() const { return *loaded_; }

 private:
  explicit Cascade(std::shared_ptr<const LoadedCascade> loaded) : loaded_(std::move(loaded)) {}

  std::shared_ptr<const LoadedCascade> loaded_;
};

}  // namespace inspan
