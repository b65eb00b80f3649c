#include "core/system/packages.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/files/files.h"
#include "core/system/installation.h"
#include "core/text.h"

namespace inspan {
namespace {

/// Those of apt are the same in every release, and bring the release's own library.
struct PackageNames {
  const char* variable;  ///< That which overrides the search.
  const char* apt;
  const char* dnf;
  const char* pacman;
  const char* conda;
  const char* pip = nullptr;
};

// In the order of Package.
constexpr std::array kPackageNames = {
    PackageNames{"INSPAN_FFMPEG_DIR", "ffmpeg", "ffmpeg-free", "ffmpeg", "ffmpeg", "av"},
    PackageNames{"INSPAN_GDAL_LIBRARY", "gdal-bin", "gdal-libs", "gdal", "libgdal-core",
                 "rasterio"},
    PackageNames{"INSPAN_TESSERACT_LIBRARY", "tesseract-ocr", "tesseract tesseract-langpack-eng",
                 "tesseract tesseract-data-eng", "tesseract"},
    PackageNames{"INSPAN_CASCADE_DIR", "opencv-data", "opencv-data", "opencv", "libopencv"},
    PackageNames{"", "curl", "libcurl", "curl", "libcurl"},
    PackageNames{"INSPAN_OPENCL_LIBRARY", "ocl-icd-libopencl1", "ocl-icd", "ocl-icd",
                 "ocl-icd-system"},
    PackageNames{"INSPAN_BWRAP", "bubblewrap", "bubblewrap", "bubblewrap", "bubblewrap"},
    PackageNames{"INSPAN_LAPACK_LIBRARY", "libopenblas0", "openblas-threads", "openblas",
                 "libopenblas"},
    PackageNames{"INSPAN_HEIF_LIBRARY", "libheif1", "libheif", "libheif", "libheif", "pillow-heif"},
    PackageNames{"INSPAN_ONNXRUNTIME_LIBRARY", nullptr, "onnxruntime", "onnxruntime-cpu",
                 "onnxruntime-cpp", "onnxruntime"},
    PackageNames{"INSPAN_LASZIP_LIBRARY", nullptr, "laszip", "laszip", "laszip"},
};

std::string system_command(Package package, const PackageNames& names) {
  const Distribution system = Distribution::own();
  // That of Ubuntu 22.04 is 0.6.
  const bool is_too_old =
      package == Package::bubblewrap && system.id == "ubuntu" && system.version < "23";
  if (conda_prefixes().empty() && !is_too_old) {
    if (names.apt != nullptr && (system.is_like("debian") || system.is_like("ubuntu")))
      return as_root(fmt::format("apt-get install {}", names.apt));
    if (system.is_like("fedora")) return as_root(fmt::format("dnf install {}", names.dnf));
    if (system.is_like("arch")) return as_root(fmt::format("pacman -S {}", names.pacman));
  }
  return fmt::format("conda install -c conda-forge {}", names.conda);
}

}  // namespace

Distribution Distribution::own() {
  const std::string text = try_read_file("/etc/os-release").value_or("");
  std::string_view os_release = text;
  Distribution system;
  while (!os_release.empty()) {
    const std::string_view line = take_line(os_release);
    const std::string_view key = line.substr(0, line.find('='));
    const std::string value(
        trim(replace_all(replace_all(line.substr(line.find('=') + 1), '"', ' '), '\'', ' ')));
    if (key == "PRETTY_NAME") system.name = value;
    if (key == "ID") system.id = value;
    if (key == "VERSION_ID") system.version = value;
    if (key == "ID_LIKE") system.like = value;
  }
  return system;
}

bool Distribution::is_like(std::string_view other) const {
  return id == other || std::ranges::count(split(like, ' '), other) > 0;
}

std::string as_root(std::string_view command) {
  return fmt::format("{}{}", geteuid() == 0 ? "" : "sudo ", command);
}

std::string install_command(Package package) {
  const PackageNames& names = kPackageNames.at(static_cast<std::size_t>(package));
  std::string command = system_command(package, names);
  if (names.pip == nullptr || package_folder().empty()) return command;
  if (names.apt == nullptr) return fmt::format("pip install {}", names.pip);
  return fmt::format("{}, or pip install {}", command, names.pip);
}

std::string remedy_for(Package package) {
  const char* variable = kPackageNames.at(static_cast<std::size_t>(package)).variable;
  std::string installing = "to install it: " + install_command(package);
  const std::optional<std::string> value = environment(variable);
  if (!value) return installing;
  return fmt::format("correct or unset {}, which is {}; {}", variable, quote(*value), installing);
}

void fail_for_lack(ErrorCode code, const std::string& cause, const std::string& remedy) {
  throw NotInstalled(code, cause, remedy);
}

void fail_for_lack(ErrorCode code, const std::string& cause, Package package) {
  fail_for_lack(code, cause, remedy_for(package));
}

}  // namespace inspan
