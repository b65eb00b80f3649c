#pragma once

#include <map>
#include <string>

#include "io/video/sources.h"
#include "remote/form.h"

namespace inspan {

/// An operation's arguments, from a form. Nothing in that is ever taken for a path or a URL.
struct FormArguments {
  /// Reads the parameters. The form and the job must outlive it.
  FormArguments(const Operation& operation, const Form& form, Job& job);

  /// Reads the other inputs. Gives the one that is an image or a video, if there is one.
  std::optional<ImageOrVideo> load_inputs();

  Values values;
  /// Outputs that are asked for as files, with names that are safe in an empty folder.
  PicturePaths pictures;
  /// For parameters that name a file which the operation writes: what it holds before.
  std::map<std::string, Bytes> written;

 private:
  [[nodiscard]] bool is_parameter(const FormPart& part) const;
  void read_parameter(const FormPart& part);
  void ask_for_file(const Parameter& parameter, std::string_view extension);
  Value load(const Input& input, const FormPart& part);

  const Operation& operation_;
  const Form& form_;
  Job& job_;
};

}  // namespace inspan
