#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "inspan/error.h"

// What inspan can do without, and how each system installs it.

namespace inspan {

enum class Package : std::uint8_t {
  ffmpeg,
  gdal,
  tesseract,
  cascades,
  curl,
  opencl_loader,
  bubblewrap,
  lapack,
  heif,
  onnx_runtime,
  laszip,
};

struct Distribution {
  std::string name = "Linux";  ///< For people.
  std::string id{};            ///< As /etc/os-release has these three.
  std::string version{};
  std::string like{};

  static Distribution own();

  [[nodiscard]] bool is_like(std::string_view other) const;
};

/// `command`, after sudo unless this is root.
std::string as_root(std::string_view command);
/// For this system, or for conda where an environment of it is in use.
std::string install_command(Package package);
/// That, after the variable which keeps an installed one from being found, if it is set.
std::string remedy_for(Package package);

/// A message of a cause and its remedy, which `inspan doctor` shows apart.
class NotInstalled : public Error {
 public:
  NotInstalled(ErrorCode code, const std::string& what_is_wrong, const std::string& what_to_do)
      : Error(code, what_is_wrong + "; " + what_to_do), cause(what_is_wrong), remedy(what_to_do) {}

  std::string cause;
  std::string remedy;
};

/// Throws that. Not inline, like fail: destructors call a library through what loads it.
[[noreturn]] void fail_for_lack(ErrorCode code, const std::string& cause,
                                const std::string& remedy);
[[noreturn]] void fail_for_lack(ErrorCode code, const std::string& cause, Package package);

}  // namespace inspan
