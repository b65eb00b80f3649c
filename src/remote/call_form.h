#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <string>

#include "io/picture_files.h"
#include "remote/answer.h"

namespace inspan {

/// A call as a form for a server, and the files that its answer is to become.
class CallForm {
 public:
  explicit CallForm(const Operation& operation) : operation_(operation) {}
  CallForm(const CallForm&) = delete;
  CallForm& operator=(const CallForm&) = delete;
  ~CallForm() = default;

  void add(FormPart part) { form_.push_back(std::move(part)); }
  /// A parameter's value. One that names a cascade's file, or a file to write, stays on this side.
  void add_value(const std::string& name, const Value& value);
  /// The file's contents; for structures, those of each file in a folder.
  void add_file(const std::string& name, const std::filesystem::path& file, Job& job);
  void add_options(const RunOptions& options);
  /// Throws if one cannot be written.
  void ask_for(const PicturePaths& pictures);

  [[nodiscard]] const Form& form() const { return form_; }
  Form take_form() { return std::exchange(form_, {}); }

  /// Writes the files beside their targets.
  void stage(const Answer& answer);
  void publish();

 private:
  const Operation& operation_;
  Form form_;
  PicturePaths targets_;
  std::list<StagedFile> files_;
  std::map<std::string, StagedFolder> folders_;
};

/// A whole file or pipe, mapped if it is large. Errors begin with its name.
Bytes contents_of(const std::filesystem::path& file);

}  // namespace inspan
