#pragma once

#include <set>

namespace inspan {

/// Marks a call into a driver while it lasts, so that another thread can tell that one hangs.
class DriverCall {
 public:
  DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall();

  /// For how long the oldest call that has not returned has run; 0 if there is none.
  static double longest_seconds();

 private:
  std::multiset<double>::iterator start_;
};

}  // namespace inspan
