// Says what inspan has found on this machine, and what to do about the rest.

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>

#include "array/primitives/lapack/lapack.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "device/requirements.h"
#include "image/cascade/cascade.h"
#include "image/formats/heif.h"
#include "io/json_tree.h"
#include "neural/models.h"
#include "neural/onnx_runtime.h"
#include "ops/plates/tesseract.h"
#include "remote/http_client.h"
#include "service/workers/worker_pool.h"
#include "terrain/formats/gdal_api.h"
#include "terrain/formats/las/las_records.h"
#include "video/formats/video_codecs.h"

namespace inspan {
namespace {

constexpr std::size_t kWidestDetail = 78;  // Of a line of 100.

struct Finding {
  std::string name;
  bool is_found = false;
  std::string detail{};  ///< What was found, or why nothing was.
  std::string remedy{};
};

Finding examine(const Requirement& requirement) {
  try {
    return {requirement.name, true, requirement.probe()};
  } catch (const NotInstalled& lack) {
    return {requirement.name, false, lack.cause, lack.remedy};
  } catch (const Error& error) {
    return {requirement.name, false, error.what()};
  }
}

std::string describe_devices(const DeviceList& list, const std::string& driver) {
  std::vector<std::string> parts;
  for (const DeviceInfo& device : list.devices) {
    if (device.id.starts_with(driver))
      parts.push_back(fmt::format("{} ({})", device.name, device.driver));
  }
  if (parts.empty()) {
    const auto tried = std::ranges::find(list.drivers, driver, &DriverInfo::name);
    fail_for_lack(ErrorCode::device_failure, tried != list.drivers.end() ? tried->problem : "",
                  driver_remedy(driver));
  }
  const std::string count = parts.size() > 1 ? fmt::format("{} devices: ", parts.size()) : "";
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return count + join(parts, "; ");
}

std::vector<Finding> examine_all() {
  const DeviceList list = list_devices();
  const auto devices_of = [&](const char* driver) {
    return [&list, driver] { return describe_devices(list, driver); };
  };
  const auto model_named = [](std::string_view name) {
    return
        [name] { return "the model in " + files_of(named_model(name))[0].parent_path().native(); };
  };
  std::vector<Requirement> requirements = toolkit_requirements();
  requirements.insert(requirements.begin(),
                      {{"CPU", devices_of("cpu")}, {"CUDA", devices_of("cuda")}});
  requirements.insert(requirements.end(), {{"OpenCL", devices_of("opencl")},
                                           {"FFmpeg", describe_ffmpeg},
                                           {"GDAL", gdal::describe},
                                           {"LAPACK", lazy::describe_lapack},
                                           {"LASzip", describe_laszip},
                                           {"libheif", describe_heif},
                                           {"ONNX", describe_onnx_runtime},
                                           {"face", model_named(kFaceModel)},
                                           {"plates", model_named(kPlatesModel)},
                                           {"Tesseract", describe_tesseract},
                                           {"cascades", describe_cascades},
                                           {"libcurl", describe_curl},
                                           {"sandbox", describe_sandbox}});
  std::vector<Finding> findings(requirements.size());
  std::ranges::transform(requirements, findings.begin(), examine);
  return findings;
}

}  // namespace

int run_doctor(bool json) {
  utsname machine{};
  uname(&machine);
  const std::string system = fmt::format("{}, {}", Distribution::own().name, machine.machine);
  const std::vector<Finding> findings = examine_all();
  if (json) {
    Json checks = Json::array();
    for (const Finding& finding : findings) {
      checks.push_back({{"name", finding.name},
                        {"found", finding.is_found},
                        {"detail", finding.detail},
                        {"remedy", finding.remedy}});
    }
    print(printable_json(dump({{"version", version()}, {"system", system}, {"checks", checks}})) +
          "\n");
    return 0;
  }
  print(fmt::format("inspan {} on {}\n", version(), printable(system)));
  for (const Finding& finding : findings) {
    std::string text = printable(finding.detail);
    if (!finding.remedy.empty()) {
      const bool fits = text.size() + finding.remedy.size() < kWidestDetail;
      text += (fits ? "; " : fmt::format("\n{:20}", "")) + printable(finding.remedy);
    }
    print(fmt::format("{:<10} {:<8} {}\n", finding.name, finding.is_found ? "found" : "missing",
                      text));
  }
  return 0;
}

}  // namespace inspan
