#include "service/workers/run_request.h"

#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "image/kinds.h"
#include "remote/answer.h"
#include "remote/call_form.h"
#include "report/delimited.h"
#include "report/json.h"
#include "service/workers/form_arguments.h"
#include "terrain/source.h"
#include "video/video_input.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// Makes an empty folder the current one, so that no message names a path of the server's.
class ScratchFolder {
 public:
  explicit ScratchFolder(fs::path folder) : folder_(std::move(folder)) {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (!error) fs::current_path(folder_, error);
    if (error) fail(ErrorCode::io_failure, "the server has no room for files: {}", error.message());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
    fs::remove_all(folder_, ignored);
  }

 private:
  fs::path folder_;
  std::error_code no_folder_before_;
  fs::path before_ = fs::current_path(no_folder_before_);
};

RunOptions options_for(const WorkerRequest& work, const RequestContext& context) {
  RunOptions options = CallOptions(work.operation(), work.form).run;
  const auto most = static_cast<int>(work.threads);
  options.threads = options.threads == 0 ? most : std::min(options.threads, most);
  if (options.policy.empty()) options.policy = context.policy;
  if (!work.devices.empty()) {
    options.devices = work.devices;
    options.split.clear();
  }
  options.on_progress = context.on_progress;
  return options;
}

bool is_sent_as_json(const WorkerRequest& work) {
  return (work.format == WorkerRequest::Format::json || work.becomes_json) && work.keep_as.empty();
}

/// A short request could otherwise ask for all the memory or disk.
void refuse_vast_grids(const WorkerRequest& work, const OutputPaths& paths, const Values& outputs) {
  constexpr std::size_t kMaxCells = std::size_t{1} << 27U;
  for (const auto& [name, value] : outputs) {
    const auto* terrain = object_if<Terrain>(value);
    const Grid grid = terrain != nullptr ? terrain->source()->grid.value_or(Grid()) : Grid();
    if (is_sent_as_json(work) && !paths.contains(name))
      require_fit_for_json(work.operation().output(name), {grid.rows, grid.columns});
    if (grid.rows * grid.columns <= kMaxCells) continue;
    fail(ErrorCode::too_large, "{} would have {} x {} cells; the limit is 2^27", name, grid.rows,
         grid.columns);
  }
}

void add_files(const std::string& name, const fs::path& path, Form& files) {
  std::vector<fs::path> paths = {path};
  if (fs::is_directory(path)) paths.assign(fs::directory_iterator(path), fs::directory_iterator());
  std::ranges::sort(paths);
  for (const fs::path& file : paths) files.push_back({name, contents_of(file), file.filename()});
}

RecordHooks reporting_hooks(const Operation& operation, const RequestContext& context,
                            PlainRecords& frames) {
  const auto reporter = [&](const char* name, PlainRecords* kept) {
    return [&context, &described = operation.output(name), kept](const Records& records) {
      for (std::size_t at = 0; at < records.size(); ++at) {
        Values record = records.at(at);
        context.on_record(described.name, record_json(described, record));
        if (kept != nullptr) kept->rows.push_back(std::move(record));
      }
    };
  };
  return {{"frames", reporter("frames", &frames)}, {"tracks", reporter("tracks", nullptr)}};
}

Answer answer_to(const WorkerRequest& work, const RequestContext& context, Job& job) {
  const Operation& operation = work.operation();
  std::optional<ScratchFolder> scratch;
  FormArguments arguments(operation, work.form, job.threads());
  OutputPaths paths = arguments.call.paths;
  if (!paths.empty() || !arguments.written.empty() || !arguments.in_usual_format.empty() ||
      !arguments.converted.empty())
    scratch.emplace(context.scratch);
  const Output& main = operation.outputs[0];
  job.check_result = [&, is_file = arguments.converted.contains(main.name)](DType dtype,
                                                                            const Shape& shape) {
    if (is_sent_as_json(work) && !is_file) require_fit_for_json(main, shape);
    context.require_room_for(element_count(shape) * size_of(dtype));
  };
  for (const auto& [name, before] : arguments.written)
    StagedFile(name, before.view, StagedFile::Sync::no).publish();

  StagedOutputs staged;
  Call call(operation, std::move(arguments.call), staged, job);
  const bool is_video = std::ranges::any_of(call.arguments(), [](const auto& argument) {
    return object_if<VideoInput>(argument.second) != nullptr;
  });
  for (const std::string& name : arguments.in_usual_format) {
    const Output& output = operation.output(name);
    const std::string_view formats = is_video && !output.is_list()
                                         ? operation.inputs[0].kind->stream_formats
                                         : output.kind.data->formats;
    call.add_path(name, paths[name] = name + std::string(split(formats, ',')[0]));
  }
  const bool reports = work.reports && is_video;
  const auto frames = std::make_shared<PlainRecords>();
  Answer answer{call.run(reports ? reporting_hooks(operation, context, *frames) : RecordHooks()),
                {}};
  if (reports) answer.outputs["frames"] = frames;
  for (const std::string& name : arguments.in_usual_format) {
    const auto* terrain = object_if<Terrain>(answer.outputs.at(name));
    if (terrain != nullptr && !terrain->source()->grid)
      call.add_path(name, paths[name] = name + ".csv");
  }
  refuse_vast_grids(work, paths, answer.outputs);
  call.stage(answer.outputs);
  for (const auto& [name, path] : arguments.converted) {
    const Value& value = answer.outputs.at(name);
    if (!std::holds_alternative<Array>(value)) continue;
    const std::string extension = extension_of(paths[name] = path);
    if (name == main.name && main.kind == Output::Kind::value &&
        (extension == ".csv" || extension == ".tsv") &&
        !table_columns(operation, answer.outputs).empty()) {
      staged.add_file(path,
                      delimited_table(operation, answer.outputs, extension == ".csv" ? ',' : '\t'));
    } else {
      file_kind_of(operation.output(name))->write(value, path, staged, job);
    }
  }
  for (const auto& [name, path] : arguments.converted) {
    if (paths.contains(name)) answer.outputs.at(name) = {};
  }
  staged.publish();

  for (const auto& [name, path] : paths) {
    // Sidecars go first, so that a client which keeps an output's last file keeps the right one.
    for (const std::string_view ending : file_kind_of(operation.output(name))->sidecar_endings) {
      if (const fs::path sidecar = path.native() + std::string(ending); fs::exists(sidecar))
        add_files(name, sidecar, answer.files);
    }
    add_files(name, path, answer.files);
  }
  for (const auto& [name, before] : arguments.written)
    add_files(output_for_written_file(operation), name, answer.files);
  answer.result = job.result();
  return answer;
}

/// The main result, a kernel's outputs, and those that were asked for; but no single number.
Form take_kept(const WorkerRequest& work, Answer& answer) {
  const std::vector<Output>& outputs = work.operation().outputs;
  Form kept;
  for (const Output& output : outputs) {
    Value& value = answer.outputs.at(output.name);
    const auto* array = std::get_if<Array>(&value);
    const bool is_main =
        &output == outputs.data() || output.on_request || output.kind == Output::Kind::value;
    const std::string id = work.keep_as + "-" + output.name;
    if (array != nullptr && array->ndim() > 0 && is_main) {
      kept.push_back(FormPart::of_array(id, *array));
    } else if (output.kind == Output::Kind::bytes && std::holds_alternative<std::string>(value)) {
      kept.push_back({id, std::move(std::get<std::string>(value))});
    } else {
      continue;
    }
    answer.kept[output.name] = handle_json(id, kept.back());
    value = {};
  }
  return kept;
}

}  // namespace

void RequestContext::require_room_for(std::size_t bytes) const {
  if (bytes <= result_bytes) return;
  fail(ErrorCode::too_large, "the result has {} MiB; the server's limit is {}",
       ceil_div(bytes, kMebibyte), result_bytes / kMebibyte);
}

WorkerResponse run_request(const WorkerRequest& work, const RequestContext& context) {
  if (work.kind == WorkerRequest::Kind::ping) return {};
  if (work.kind == WorkerRequest::Kind::list_devices)
    return {.content = {.pieces = {devices_json(list_devices())}}};
  Job job(options_for(work, context));
  if (work.kind == WorkerRequest::Kind::check_kernel) {
    work.kernel->check(job);
    return {};
  }
  if (!work.warning.empty()) job.warn(work.warning);
  const Operation& operation = work.operation();
  Answer answer = answer_to(work, context, job);
  WorkerResponse response;
  if (!work.keep_as.empty()) response.kept = take_kept(work, answer);
  const auto* main = std::get_if<Array>(&answer.outputs.at(operation.outputs[0].name));
  if (work.format == WorkerRequest::Format::npy && main != nullptr) {
    response.content = {std::string(kNpyType), FormPart::of_array("", *main).pieces()};
  } else {
    response.content = work.format == WorkerRequest::Format::multipart
                           ? form_answer(operation, answer)
                           : json_answer(operation, answer);
  }
  return response;
}

}  // namespace inspan
