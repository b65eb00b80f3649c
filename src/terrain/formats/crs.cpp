#include "terrain/formats/crs.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <mutex>
#include <vector>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/gdal_files.h"

namespace inspan {

using namespace gdal;

namespace {

std::shared_ptr<void> owned(Handle reference) {
  if (reference == nullptr) return nullptr;
  api().OSRSetAxisMappingStrategy(reference, kLongitudeFirst);
  return {reference, api().OSRRelease};
}

/// Of WKT or a PROJ string. Web Mercator's grid "@null" is no file.
void refuse_files_in(std::string_view crs) {
  std::string text = lower_case(crs);
  std::erase_if(text, [](char letter) { return static_cast<unsigned char>(letter) <= ' '; });
  for (const std::string_view sign :
       {"grids=", "init=", "file=", "model=", "parameterfile", "proj4_grids"}) {
    for (std::size_t at = 0; (at = text.find(sign, at)) != std::string::npos;) {
      const std::string_view rest = std::string_view(text).substr(at += sign.size());
      if (rest == "@null" || rest.starts_with("@null+") || rest.starts_with("@null\"")) continue;
      fail(ErrorCode::bad_input,
           "a CRS names a file, which is not opened; state it by its EPSG code");
    }
  }
}

}  // namespace

bool is_crs_code(std::string_view text) {
  const std::string code = lower_case(text);
  if (code.empty() ||
      code.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+.,_") != std::string::npos)
    return false;
  const auto begins = [&](std::string_view start) { return code.starts_with(start); };
  return code.find_first_not_of("0123456789") == std::string::npos ||
         std::ranges::any_of(
             std::array{"urn:ogc:def:crs", "epsg:", "esri:", "ogc:", "ignf:", "iau_2015:"}, begins);
}

std::string wkt_of(std::string_view text) {
  std::string given(trim(text));
  const ErrorCapture quiet;
  const bool is_wkt = given.ends_with(']');
  const std::shared_ptr<void> reference =
      is_wkt ? reference_of(given) : owned(api().OSRNewSpatialReference(nullptr));
  bool is_read = is_wkt;
  if (is_crs_code(given)) {
    const std::size_t colon = given.find(':');
    if (colon == std::string::npos) given.insert(0, "EPSG:");
    if (colon != std::string::npos && !given.starts_with("urn:"))  // PROJ knows "ESRI", not "esri".
      std::transform(given.begin(), given.begin() + static_cast<std::ptrdiff_t>(colon),
                     given.begin(),
                     [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
    is_read = api().OSRSetFromUserInput(reference.get(), given.c_str()) == 0;
  } else if (!is_wkt && given.starts_with("+proj=")) {
    refuse_files_in(given);
    is_read = api().OSRImportFromProj4(reference.get(), given.c_str()) == 0;
  }
  if (!is_read) {
    fail(ErrorCode::invalid_argument,
         "crs must be a known code such as EPSG:32632, or WKT or a PROJ string, not {}",
         quote(text));
  }
  if (api().OSRIsProjected(reference.get()) == 0 && api().OSRIsGeographic(reference.get()) == 0 &&
      api().OSRIsLocal(reference.get()) == 0) {
    fail(ErrorCode::invalid_argument,
         "the crs {} is not of a map's x and y; a vertical one follows that, as in EPSG:25832+7837",
         quote(text));
  }
  return wkt_of_reference(reference.get());
}

std::shared_ptr<void> reference_of(const std::string& wkt) {
  const ErrorCapture quiet;
  std::shared_ptr<void> reference = owned(api().OSRNewSpatialReference(wkt.c_str()));
  if (reference == nullptr) fail(ErrorCode::bad_input, "GDAL cannot read the CRS {}", quote(wkt));
  return reference;
}

std::shared_ptr<void> reference_for_reprojecting(const std::string& wkt) {
  std::shared_ptr<void> reference = reference_of(wkt);
  if (api().OSRDemoteTo2D != nullptr) api().OSRDemoteTo2D(reference.get(), nullptr);
  refuse_files_in(wkt_of_reference(reference.get()));
  return reference;
}

std::string wkt_of_reference(void* reference) {
  const ErrorCapture quiet;
  // The first is what rasters have, and the second states any CRS.
  for (const char* form : {"FORMAT=WKT1", "FORMAT=WKT2_2018"}) {
    char* text = nullptr;
    const int status =
        api().OSRExportToWktEx(reference, &text, std::array<const char*, 2>{form}.data());
    const std::unique_ptr<char, void (*)(void*)> held(text, api().VSIFree);
    if (status == 0 && text != nullptr) return text;
  }
  fail(ErrorCode::bad_input, "GDAL cannot state a CRS: {}", ErrorCapture::failure());
}

struct Reprojection::Way {
  std::mutex mutex;
  std::shared_ptr<void> handle;
};

Reprojection::Reprojection(const std::string& from, const std::string& to)
    : way_(std::make_shared<Way>()) {
  const ErrorCapture quiet;
  Handle handle = api().OCTNewCoordinateTransformation(reference_for_reprojecting(from).get(),
                                                       reference_for_reprojecting(to).get());
  if (handle == nullptr) {
    fail(ErrorCode::bad_input, "PROJ knows no way from {} to {}", Crs(from).name(), Crs(to).name());
  }
  way_->handle = {handle, api().OCTDestroyCoordinateTransformation};
}

void Reprojection::apply(std::span<Point> places) const {
  std::vector<double> x(places.size());
  std::vector<double> y(places.size());
  std::ranges::transform(places, x.begin(), &Point::x);
  std::ranges::transform(places, y.begin(), &Point::y);
  std::vector<int> is_done(places.size());
  const std::scoped_lock lock(way_->mutex);
  const ErrorCapture quiet;
  api().OCTTransformEx(way_->handle.get(), whole(x.size()), x.data(), y.data(), nullptr,
                       is_done.data());
  for (std::size_t at = 0; at < places.size(); ++at)
    places[at] =
        is_done[at] != 0 && std::isfinite(x[at] + y[at]) ? Point{x[at], y[at]} : Point{NAN, NAN};
}

struct Crs::Handles {
  std::mutex mutex;
  std::shared_ptr<void> plane;
  std::shared_ptr<void> angles;
  std::shared_ptr<void> to_angles;
};

Crs::Crs(const std::string& wkt) : handles_(std::make_shared<Handles>()) {
  const ErrorCapture quiet;
  Handle own = (handles_->plane = reference_of(wkt)).get();
  if (api().OSRIsCompound(own) != 0) up = api().OSRGetTargetLinearUnits(own, "VERT_CS", nullptr);
  if (api().OSRDemoteTo2D != nullptr) api().OSRDemoteTo2D(own, nullptr);
  equator = api().OSRGetSemiMajor(own, nullptr);
  pole = api().OSRGetSemiMinor(own, nullptr);
  radians = api().OSRGetAngularUnits(own, nullptr);
  if (api().OSRIsGeographic(own) == 0) across = api().OSRGetLinearUnits(own, nullptr);
  if (api().OSRIsProjected(own) == 0) return;
  const std::shared_ptr<void>& angles = handles_->angles = owned(api().OSRCloneGeogCS(own));
  if (Handle way =
          angles != nullptr ? api().OCTNewCoordinateTransformation(own, angles.get()) : nullptr)
    handles_->to_angles = {way, api().OCTDestroyCoordinateTransformation};
}

std::string Crs::title() const {
  const char* own = api().OSRGetName(handles_->plane.get());
  return own != nullptr ? own : "";
}

std::string Crs::name() const {
  return quote(title());
}

bool Crs::has_plane_of(const Crs& other, double x, double y) const {
  constexpr std::array<const char*, 3> kOptions = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                                   "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS",
                                                   nullptr};
  const ErrorCapture quiet;
  const auto is_same = [&](std::shared_ptr<void> Handles::* part) {
    Handle own = (*handles_.*part).get();
    Handle theirs = (*other.handles_.*part).get();
    return own != nullptr && theirs != nullptr &&
           api().OSRIsSameEx(own, theirs, kOptions.data()) != 0;
  };
  if (is_same(&Handles::plane)) return true;
  // GDAL tells projections apart by the order in which they list their axes, which no raster heeds.
  if (!is_same(&Handles::angles)) return false;
  constexpr double kReach = 1000;
  constexpr double kSameRadians = 1e-10;
  std::array own = {std::array{x, x + kReach, x}, std::array{y, y, y + kReach}};
  std::array theirs = own;
  const auto is_near = [](double one, double twin) { return std::abs(one - twin) < kSameRadians; };
  return unproject(own[0], own[1]) && other.unproject(theirs[0], theirs[1]) &&
         std::ranges::equal(own[0], theirs[0], is_near) &&
         std::ranges::equal(own[1], theirs[1], is_near);
}

bool Crs::unproject(std::span<double> x, std::span<double> y) const {
  if (handles_->to_angles == nullptr) return false;
  const std::scoped_lock lock(handles_->mutex);
  const ErrorCapture quiet;
  std::vector<int> is_done(x.size());
  api().OCTTransformEx(handles_->to_angles.get(), whole(x.size()), x.data(), y.data(), nullptr,
                       is_done.data());
  for (std::size_t at = 0; at < x.size(); ++at) {
    x[at] *= is_done[at] != 0 ? radians : NAN;
    y[at] *= is_done[at] != 0 ? radians : NAN;
  }
  return true;
}

}  // namespace inspan
