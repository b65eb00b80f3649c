#pragma once

#include <map>
#include <string>

#include "remote/form.h"
#include "schema/call.h"

namespace inspan {

/// An operation's arguments, from a form. Nothing in that is ever taken for a path or a URL.
struct FormArguments {
  /// The form must outlive what is loaded from it. A video gets at most `threads` workers.
  FormArguments(const Operation& operation, const Form& form, int threads);

  /// Its paths are names that are safe in an empty folder.
  CallArguments call;
  /// For parameters that name a file which the operation writes: what it holds before.
  std::map<std::string, Bytes> written;
  /// Outputs on request that are wanted as files, in whichever format suits the input.
  std::vector<std::string> in_usual_format;
  /// The other outputs that are wanted as files.
  OutputPaths converted;

 private:
  [[nodiscard]] bool is_parameter(const FormPart& part) const;
  void read_parameter(const FormPart& part);
  void read_conversion(const FormPart& part);

  const Operation& operation_;
};

}  // namespace inspan
