#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "core/cpu.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"
#include "io/arrays.h"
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
  return fmt::format("{:.1f} ms{}{}\n", run.seconds * 1e3, shares.empty() ? "" : " on ",
                     join(shares, ", "));
}

std::string path_of(const std::string& typed) {
  return typed == "-" ? "/dev/stdin" : typed;
}

Value load_input(const Input& input, const std::string& typed, Job& job) {
  if (input.kind == Input::Kind::image) return load_image_file(path_of(typed), job);
  if (typed == "-") return read_file(path_of(typed), kMebibyte);
  return typed.substr(typed.starts_with(kNotAFlag) ? 1 : 0);
}

NamedArrays load_named_arrays(const std::vector<std::string>& typed, Job& job) {
  NamedArrays arrays;
  for (const std::string& word : typed) {
    const auto [name, file] = split_named_input(word);
    if (arrays.contains(name)) fail(ErrorCode::invalid_argument, "{} is given twice", quote(name));
    const std::optional<Expr> number = plain_number(file);
    arrays.emplace(name, number ? *number : Expr(load_array_file(path_of(file), job)));
  }
  return arrays;
}

}  // namespace

std::pair<std::string, std::string> split_named_input(std::string_view typed) {
  const std::size_t equals = typed.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorCode::invalid_argument,
         "{} must be NAME=FILE; an expression with spaces needs quotes",
         quote(typed.substr(typed.starts_with(kNotAFlag) ? 1 : 0)));
  }
  return {std::string(typed.substr(0, equals)), std::string(typed.substr(equals + 1))};
}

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
  for (const auto& [name, typed] : arguments.inputs) {
    values[name] = load_input(*operation.find_input(name), typed, job);
  }
  if (const Input* named = operation.named_arrays()) {
    values[named->name] = load_named_arrays(arguments.named_inputs, job);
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
