#pragma once

#include <map>
#include <string>

#include "remote/form.h"
#include "report/json.h"
#include "schema/operation.h"

// An operation's result as it travels. docs/service.md describes each format.

namespace inspan {

struct Answer {
  /// Every output of the operation. Those in `files` and `kept` are monostate here.
  Values outputs;
  Result result;
  /// Outputs that were asked for as files, under their names. A folder has a part for each file.
  Form files{};
  /// The descriptions of outputs that stay on the server.
  JsonOverrides kept{};
};

/// Such as ".aux.xml" if the file is a sidecar of the output's own; else empty.
std::string_view sidecar_ending_of(const Output& output, const FormPart& file);

/// Files become data URLs, with their names under OUTPUT.names.
Content json_answer(const Operation& operation, const Answer& answer);
/// The JSON in the part "result", and each array, image and file in a part of its own.
Content form_answer(const Operation& operation, const Answer& answer);
/// Undoes form_answer.
Answer read_answer(const Operation& operation, const Form& form);
/// Undoes record_json.
Values read_record(const Output& described, std::string_view json);

/// The output that stands for the file which a parameter of the kind `path` names.
const std::string& output_for_written_file(const Operation& operation);

/// The id, and for an array its type and shape.
std::string handle_json(std::string_view id, const FormPart& kept);

}  // namespace inspan
