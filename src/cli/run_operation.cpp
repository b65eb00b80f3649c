#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "core/cpu.h"
#include "core/text.h"
#include "io/images.h"
#include "io/json.h"
#include "io/tables.h"
#include "schedule/device_choice.h"

namespace inspan {
namespace {

std::string summary(const RunReport& run) {
  std::vector<std::string> shares;
  shares.reserve(run.devices.size());
  for (const DeviceShare& device : run.devices) {
    shares.push_back(run.devices.size() == 1
                         ? device.id
                         : fmt::format("{} ({:.0f}%)", device.id, 100 * device.share));
  }
  return fmt::format("{:.1f} ms on {}\n", run.seconds * 1e3, join(shares, ", "));
}

}  // namespace

int run_operation(const Operation& operation, const OperationArguments& arguments) {
  Values values;
  for (const auto& [name, text] : arguments.parameters) {
    if (text) values[name] = operation.parameter(name).parse(*text);
  }
  const OutputFiles files(operation, arguments);
  files.request(values);

  ProgressBar bar;
  Job job({
      .devices = arguments.devices,
      .split = arguments.split ? parse_split(*arguments.split) : std::vector<double>(),
      .threads = arguments.threads ? parse_threads(*arguments.threads) : 0,
      .profile = arguments.profile || arguments.trace,
      .on_progress = [&](const Progress& progress) { bar.show(progress); },
  });
  for (const auto& [name, file] : arguments.inputs) {
    values[name] = load_image_file(file == "-" ? "/dev/stdin" : file, job);
  }
  Values outputs = operation.run(values, job);
  const Result result = job.result();
  bar.erase();

  files.write(outputs, result);
  if (arguments.json) {
    print(result_json(operation, outputs, result) + "\n");
  } else {
    for (const std::string& warning : result.warnings) {
      print_aside(fmt::format("inspan: warning: {}\n", warning));
    }
    print(table_for_people(operation, outputs) + summary(result.run));
  }
  if (arguments.profile && result.run.profile) print_aside("\n" + result.run.profile->text());
  return 0;
}

}  // namespace inspan
