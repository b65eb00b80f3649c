#pragma once

#include <memory>

#include "image/detector.h"
#include "image/geometry.h"
#include "neural/network.h"

namespace inspan {

/// For YuNet or a YOLO, whichever the network is. Throws if it is neither, or lacks a class that is
/// asked for.
std::unique_ptr<Detector> network_detector(const std::shared_ptr<Network>& network,
                                           const DetectParameters& parameters);

/// What the kinds of network share: classes, sizes, the region, and one box for each object.
class NetworkDetector : public Detector {
 public:
  [[nodiscard]] bool is_network() const final { return true; }
  std::vector<Detection> find(const Array& image8, Job& job, std::optional<std::size_t> turn) final;

 protected:
  /// In an image whose pixels have their corners at whole numbers.
  struct Candidate {
    Point centre;
    Point size;
    float score = 0;
    std::size_t kind = 0;  ///< Its class.
  };

  /// Of two boxes of a class that overlap by more than `most_overlap`, the better is kept.
  NetworkDetector(DetectParameters parameters, std::vector<std::string> names, double most_overlap);

  [[nodiscard]] const DetectParameters& parameters() const { return parameters_; }
  /// Empty if the classes have only numbers.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  virtual std::vector<Candidate> candidates(const Array& image8, Job& job,
                                            std::optional<std::size_t> turn) = 0;

 private:
  [[nodiscard]] bool is_wanted(const Detection& found) const;

  DetectParameters parameters_;
  std::vector<std::string> names_;
  std::vector<std::string> wanted_;  // Empty: all.
  double most_overlap_;
};

std::unique_ptr<Detector> yunet_detector(std::shared_ptr<Network> network,
                                         const DetectParameters& parameters);
std::unique_ptr<Detector> yolo_detector(std::shared_ptr<Network> network,
                                        const DetectParameters& parameters);

}  // namespace inspan
