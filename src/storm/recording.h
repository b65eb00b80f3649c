#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/files/files.h"

namespace inspan::storm {

/// The first line of a journal. Each further one is a frame as the reducer got it.
constexpr std::string_view kJournalHeading = R"({"format":"inspan-journal","version":1})";

/// The files of one video's results.
struct RecordingFiles {
  /// Throws unless the name is one of a file.
  RecordingFiles(const std::filesystem::path& folder, const std::string& name);

  [[nodiscard]] bool is_finished() const;
  /// Gives each frame in the journal, if there is one. Throws if its version is unknown.
  void replay(const std::function<void(const std::string& line)>& take) const;

  std::filesystem::path journal;
  std::filesystem::path frames;
  std::filesystem::path tracks;
  std::filesystem::path result;
};

/// A file of lines that grows, and that one process writes at a time. Its writer gives all the
/// lines from the first; those that it has already are left out, so that readers see each once.
class GrowingFile {
 public:
  /// Drops a line that a crash has cut short.
  explicit GrowingFile(std::filesystem::path path);

  void add(std::string_view lines);
  /// Waits for the disk.
  void sync() const;

 private:
  [[noreturn]] void cannot_write() const;

  std::filesystem::path path_;
  FileDescriptor file_;
  std::size_t known_lines_ = 0;
};

/// Makes it if need be.
void require_folder(const std::filesystem::path& folder, std::string_view flag);

}  // namespace inspan::storm
