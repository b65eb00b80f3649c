
#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/files/staging.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "draw/picture_size.h"
#include "image/formats/files.h"
#include "report/simulation_report.h"
#include "schema/operation.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxRows = 400;

double seconds_in(const char* name, std::string_view text) {
  return real_number(name, text, 1e-9, 1e9);
}

Scenario scenario_of(const SimulateArguments& arguments) {
  Scenario scenario{
      .workload = {seconds_in("cpu-seconds", arguments.cpu_seconds), {}},
      .gpus = whole_number("gpus", arguments.gpus.value_or("1"), 0, 64),
      .nodes = whole_number("nodes", arguments.nodes.value_or("1"), 1, 1e5),
      .noise = real_number("noise", arguments.noise.value_or("0"), 0, 1),
      .seed = whole_number("seed", arguments.seed.value_or("1"), 0, 1e15),
  };
  for (const std::string_view part : split(arguments.gpu_seconds, ',')) {
    scenario.workload.gpu_seconds.push_back(seconds_in("gpu-seconds", part));
  }
  if (arguments.top_workers) {
    scenario.top_workers = whole_number("top-workers", *arguments.top_workers, 0, 1024);
  }
  if (arguments.seconds) scenario.seconds = seconds_in("seconds", *arguments.seconds);
  return scenario;
}

std::vector<SimulationReport::Row> rows_of(const SimulateArguments& arguments) {
  const std::string policies = arguments.policy.value_or(
      fmt::format("cpu-only,gpu-always,{}utilization,single,tokens:2,tokens:4,adaptive",
                  arguments.top_workers ? "priority," : ""));
  std::vector<SimulationReport::Row> rows;
  for (const std::string_view workers : split(arguments.workers, ',')) {
    for (const std::string_view policy : split(policies, ',')) {
      if (rows.size() == kMaxRows) {
        fail(ErrorCode::too_large, "workers and policy make more than {} rows", kMaxRows);
      }
      rows.push_back({whole_number("workers", workers, 1, 1024), Policy::parse(policy)});
    }
  }
  return rows;
}

std::optional<Size> picture_size_of(const SimulateArguments& arguments) {
  if (!arguments.picture_size) return std::nullopt;
  const Parameter described{"picture_size", Parameter::Kind::size, kPictureSizeHelp};
  return std::get<Size>(described.parse(*arguments.picture_size));
}

void check_files(const SimulateArguments& arguments) {
  check_picture_size(picture_size_of(arguments));
  std::vector<std::filesystem::path> files;
  if (arguments.out) {
    const std::string extension = extension_of(files.emplace_back(*arguments.out));
    if (extension != ".json" && extension != ".csv" && extension != ".tsv") {
      fail(ErrorCode::invalid_argument,
           "cannot write {}: the extension for --out must be .json, .csv or .tsv",
           quote(*arguments.out));
    }
  }
  if (arguments.picture) {
    const std::string extension = extension_of(files.emplace_back(*arguments.picture));
    if (extension != ".svg" && !is_image_extension(extension)) {
      fail(ErrorCode::invalid_argument,
           "cannot write {}: the extension for --picture must be .svg or an image's",
           quote(*arguments.picture));
    }
  }
  for (const std::filesystem::path& file : files) require_writable(file);
}

void write_files(const SimulateArguments& arguments, const SimulationReport& report) {
  const DeferredInterrupts deferred;
  StagedOutputs staged;
  if (arguments.out) {
    const std::string extension = extension_of(*arguments.out);
    staged.add_file(*arguments.out, extension == ".json"
                                        ? report.json()
                                        : report.delimited(extension == ".csv" ? ',' : '\t'));
  }
  if (arguments.picture) {
    const std::string extension = extension_of(*arguments.picture);
    const BarChart chart = report.chart();
    const std::optional<Size> size = picture_size_of(arguments);
    staged.add_file(*arguments.picture, extension == ".svg"
                                            ? chart.svg(size)
                                            : encode_image(chart.pixels(size), extension));
  }
  staged.publish();
}

}  // namespace

int run_simulation(const SimulateArguments& arguments) {
  SimulationReport report{scenario_of(arguments), rows_of(arguments)};
  check_files(arguments);
  ProgressBar bar;
  Job job({.threads = arguments.threads ? parse_threads(*arguments.threads) : 0,
           .on_progress = [&](const Progress& progress) { bar.show(progress); }});
  job.begin_stage("simulate", report.rows.size() * report.scenario.nodes);
  for (SimulationReport::Row& row : report.rows) {
    report.scenario.workers = row.workers;
    row.result = simulate(report.scenario, row.policy, job);
  }
  bar.erase();
  write_files(arguments, report);
  print(arguments.json ? report.json() : report.for_people());
  return 0;
}

}  // namespace inspan
