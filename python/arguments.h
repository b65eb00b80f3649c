#pragma once

#include <vector>

#include "conversions.h"
#include "schema/call.h"

namespace inspan {

/// Takes Python's objects as _call.py hands them over, so that they can be read without the GIL.
/// It keeps them alive, and so needs the GIL when it is destroyed.
class SourceKeeper {
 public:
  /// An array, or (is_path, bytes), where None for is_path means a handle on a server.
  Source source(std::string name, nb::handle object);

  /// A parameter that is bytes is a path, such as that for the output that it asks for. Named
  /// arrays stay lazy unless they go to a server.
  CallArguments arguments(const Operation& operation, const nb::tuple& inputs,
                          const nb::dict& parameters, bool is_for_server);

  void clear() { *this = {}; }

 private:
  std::vector<NumpyInput> arrays_;
  std::vector<nb::object> bytes_;
};

}  // namespace inspan
