// The part of LASzip 3's C API that is used. So no headers are needed.

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <vector>

#include "core/files/files.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/shared_library.h"
#include "core/text.h"
#include "io/byte_reader.h"
#include "terrain/formats/las/las_records.h"

namespace inspan {
namespace {

/// The start of its laszip_point.
struct LaszipPoint {
  std::array<std::int32_t, 3> place;
  std::uint16_t intensity;
  std::uint8_t return_number : 3;
  std::uint8_t returns : 3;
  std::uint8_t scan_flags : 2;
  std::uint8_t classification : 5;
  std::uint8_t other_flags : 2;
  std::uint8_t is_withheld : 1;
  std::int8_t scan_angle;
  std::uint8_t user_data;
  std::uint16_t source;
  std::int16_t extended_scan_angle;
  std::uint8_t extended_flags;
  std::uint8_t extended_classification;
  std::uint8_t extended_return_number : 4;
  std::uint8_t extended_returns : 4;
  std::array<std::uint8_t, 7> padding;
  double time;
  std::array<std::uint16_t, 3> colour;
};

struct Laszip {
  Laszip() try {
    constexpr int kMajor = 8;
    std::vector<std::string> names;
    for (const auto& own : {package_folder(), private_library_folder()}) {
      if (!own.empty()) names.push_back(library_in(own, "laszip", kMajor));
    }
    std::ranges::move(library_names("laszip", kMajor, kMajor), std::back_inserter(names));
    if (const auto chosen = environment("INSPAN_LASZIP_LIBRARY")) names = {*chosen};
    const SharedLibrary library(names);
    library.bind(get_version, "laszip_get_version");
    library.bind(create, "laszip_create");
    library.bind(destroy, "laszip_destroy");
    library.bind(get_error, "laszip_get_error");
    library.bind(open_reader, "laszip_open_reader");
    library.bind(close_reader, "laszip_close_reader");
    library.bind(get_point_pointer, "laszip_get_point_pointer");
    library.bind(read_point, "laszip_read_point");
    folder = library.folder();
  } catch (const Error& error) {
    fail_for_lack(ErrorCode::unsupported_format,
                  fmt::format("LAZ needs LASzip 3, but {}", error.what()), Package::laszip);
  }

  // Each gives 0 for success.
  int (*get_version)(std::uint8_t*, std::uint8_t*, std::uint16_t*, std::uint32_t*) = nullptr;
  int (*create)(void**) = nullptr;
  int (*destroy)(void*) = nullptr;
  int (*get_error)(void*, char**) = nullptr;
  int (*open_reader)(void*, const char*, int*) = nullptr;
  int (*close_reader)(void*) = nullptr;
  int (*get_point_pointer)(void*, LaszipPoint**) = nullptr;
  int (*read_point)(void*) = nullptr;
  std::string folder;
};

const Laszip& laszip() {
  static const Laszip functions;
  return functions;
}

class LazReader {
 public:
  LazReader() {
    if (api_.create(&handle_) != 0) throw std::bad_alloc();
  }
  LazReader(const LazReader&) = delete;
  LazReader& operator=(const LazReader&) = delete;
  ~LazReader() {
    api_.close_reader(handle_);
    api_.destroy(handle_);
    if (copy_ >= 0) close(copy_);
  }

  void open(std::string_view file, std::string path) {
    if (path.empty()) {  // Its C API takes only a name.
      copy_ = memfd_create("laz", MFD_CLOEXEC);
      if (copy_ < 0 || !write_all(copy_, file))
        fail(ErrorCode::io_failure, "cannot keep a copy of it: {}", errno_text());
      path = fmt::format("/proc/self/fd/{}", copy_);
    }
    int is_compressed = 0;
    require(api_.open_reader(handle_, path.c_str(), &is_compressed));
    require(api_.get_point_pointer(handle_, &point_));
  }

  const LaszipPoint& next() {
    require(api_.read_point(handle_));
    return *point_;
  }

 private:
  void require(int status) const {
    if (status == 0) return;
    char* cause = nullptr;
    api_.get_error(handle_, &cause);
    fail(ErrorCode::bad_input, "LASzip cannot read it, so it may be damaged or cut short: {}",
         printable(cause != nullptr ? cause : ""));
  }

  const Laszip& api_ = laszip();
  void* handle_ = nullptr;
  LaszipPoint* point_ = nullptr;
  int copy_ = -1;
};

}  // namespace

NextLasRecord laz_records(std::string_view file, const std::string& path, const LasHeader& header) {
  const auto reader = std::make_shared<LazReader>();
  reader->open(file, path);
  return [reader, is_extended = header.is_extended()] {
    const LaszipPoint& point = reader->next();
    return LasRecord{point.place,
                     point.intensity,
                     is_extended ? point.extended_return_number : point.return_number,
                     is_extended ? point.extended_returns : point.returns,
                     is_extended ? point.extended_classification : point.classification,
                     point.is_withheld != 0,
                     point.source,
                     point.time,
                     point.colour};
  };
}

std::string describe_laszip() {
  std::uint8_t major = 0;
  std::uint8_t minor = 0;
  std::uint16_t revision = 0;
  std::uint32_t build = 0;
  laszip().get_version(&major, &minor, &revision, &build);
  return fmt::format("{}.{}.{} in {}", major, minor, revision, laszip().folder);
}

}  // namespace inspan
