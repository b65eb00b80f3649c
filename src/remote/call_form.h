#pragma once

#include <filesystem>
#include <string>

#include "core/files/mapped_file.h"
#include "remote/answer.h"
#include "schema/call.h"

namespace inspan {

/// A call as a form for a server, and the files that its answer is to become.
class CallForm {
 public:
  /// Reads the sources' files. Throws if an output could not be written.
  CallForm(const Operation& operation, const CallArguments& arguments, const RunOptions& options,
           Job& job);

  void add(FormPart part) { form_.push_back(std::move(part)); }
  [[nodiscard]] const Form& form() const { return form_; }
  /// The job that sends it then watches its files.
  Form take_form(Job& job);

  void stage(const Answer& answer, StagedOutputs& staged) const;

 private:
  void add_options(const RunOptions& options);
  void ask_for(const std::string& output, const std::filesystem::path& path);
  /// A parameter's value. One that names a file to read or to write stays on this side.
  void add_value(const std::string& name, const Value& value);
  void add_source(const Source& source, Job& job);
  void add_file(const std::string& name, const std::filesystem::path& file, Job& job);

  const Operation& operation_;
  Form form_;
  OutputPaths targets_;
  std::vector<MappedFilePtr> mapped_;
};

/// A whole file or pipe, mapped if it is large. Errors begin with its name. Unless the file is this
/// program's own, the mapping must be added to `mapped` and watched.
Bytes contents_of(const std::filesystem::path& file, std::vector<MappedFilePtr>* mapped = nullptr);

}  // namespace inspan
