#include "cli/batch_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "report/json.h"

namespace inspan {

/// Its tables; or else a video's tracks, or its first records; or else its single values.
void BatchReport::add_rows(const std::string& file, const Values& outputs) {
  std::vector<Column> columns = table_columns(operation_, outputs);
  if (!columns.empty()) return table_.add(columns, rows_of(columns), file);
  using SharedRecords = std::shared_ptr<const Records>;
  const bool has_tracks =
      outputs.contains("tracks") && std::holds_alternative<SharedRecords>(outputs.at("tracks"));
  const Output& main = has_tracks ? operation_.output("tracks") : operation_.outputs[0];
  if (const auto* records = std::get_if<SharedRecords>(&outputs.at(main.name)))
    return table_.add(main, **records, file);
  columns = columns_of(operation_.outputs, outputs);
  std::erase_if(columns, [](const Column& column) { return scalar_json(*column.value).is_null(); });
  table_.add(columns, 1, file);
}

void BatchReport::add(const std::string& file, const FileOutcome& outcome) {
  const std::string extension = extension_of(files_.table().value_or(""));
  if (arguments_.json || arguments_.json_lines || extension.starts_with(".json")) {
    const std::string own = outcome.error
                                ? error_json(*outcome.error)
                                : result_json(operation_, outcome.outputs, outcome.result);
    objects_.push_back(fmt::format("{{\"file\":{},{}", json_string(file), own.substr(1)));
    if (arguments_.json_lines) print(objects_.back() + "\n");
  }
  if (outcome.error) {
    const std::string cause = outcome.error->what();
    const std::string named =
        cause.find(quote(file)) != std::string::npos ? cause : quote(file) + ": " + cause;
    print_aside(fmt::format("inspan: {}\n", printable(named)));
    ++failed_;
    are_faults_the_callers_ = are_faults_the_callers_ && is_callers_fault(outcome.error->code());
    return;
  }
  const std::size_t before = table_.rows();
  add_rows(file, outcome.outputs);
  if (table_.rows() == before) ++without_rows_;
  const auto complete = outcome.outputs.find("complete");
  is_partial_ =
      is_partial_ || (complete != outcome.outputs.end() && to_text(complete->second) == "false");

  const RunReport& run = outcome.result.run;
  for (const std::string& warning : outcome.result.warnings) whole_.warn(warning);
  for (const DeviceShare& device : run.devices)
    whole_.credit(device.id, device.share * run.seconds);
  for (ProfileSpan span : run.profile.value_or(Profile()).spans) {
    span.begin += outcome.began;
    span.end += outcome.began;
    profile_.spans.push_back(std::move(span));
  }
}

std::string BatchReport::whole_json(const Result& result) const {
  return fmt::format("{{\"files\":[{}],\"complete\":{},{}\n", join(objects_, ","),
                     failed_ == 0 && !is_partial_, result_json(Operation(), {}, result).substr(1));
}

int BatchReport::finish() {
  Result result = whole_.result();
  profile_.seconds = result.run.seconds;
  if (result.run.profile) result.run.profile = profile_;
  const std::size_t count = files_.items().size();
  StagedOutputs staged;
  if (const Typed& file = files_.table(); file && failed_ < count) {
    const std::string extension = extension_of(*file);
    staged.add_file(*file, extension == ".json" ? whole_json(result)
                           : extension == ".jsonl"
                               ? join(objects_, "\n") + "\n"
                               : table_.delimited(extension == ".csv" ? ',' : '\t'));
  }
  if (arguments_.trace) staged.add_file(*arguments_.trace, profile_.chrome_trace());
  staged.publish();

  if (arguments_.json) {
    print(whole_json(result));
  } else {
    std::ranges::for_each(result.warnings, print_warning);
  }
  if (!arguments_.json && !arguments_.json_lines) {
    std::vector<std::string> lines =
        files_.table() ? std::vector<std::string>() : table_.lines_for_people();
    lines.push_back(
        fmt::format("files: {}{}{}", count,
                    without_rows_ > 0 ? fmt::format(", with nothing found: {}", without_rows_) : "",
                    failed_ > 0 ? fmt::format(", failed: {}", failed_) : ""));
    print(join(lines, "\n") + "\n" + run_summary(result.run));
  }
  if (arguments_.profile) print_aside("\n" + profile_.text());
  if (!are_faults_the_callers_) return kFailedWhileRunning;
  if (failed_ == count) return kBadUsage;
  return failed_ > 0 || is_partial_ ? kDamagedInput : 0;
}

}  // namespace inspan
