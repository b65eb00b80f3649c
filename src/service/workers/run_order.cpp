#include "service/workers/run_order.h"

#include <algorithm>

#include "core/fail.h"
#include "io/json.h"
#include "ops/terrain/source.h"
#include "remote/answer.h"
#include "remote/call_form.h"
#include "service/workers/form_arguments.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// Makes an empty folder the current one, so that no message names a path of the server's.
class InScratch {
 public:
  explicit InScratch(fs::path folder) : folder_(std::move(folder)) {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (!error) fs::current_path(folder_, error);
    if (error) fail(ErrorCode::io_failure, "the server has no room for files: {}", error.message());
  }
  InScratch(const InScratch&) = delete;
  InScratch& operator=(const InScratch&) = delete;
  ~InScratch() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
    fs::remove_all(folder_, ignored);
  }

 private:
  fs::path folder_;
  std::error_code no_folder_before_;
  fs::path before_ = fs::current_path(no_folder_before_);
};

RunOptions options_for(const Order& order, const OrderContext& context) {
  RunOptions options = CallOptions(order.operation(), order.form).run;
  const auto most = static_cast<int>(order.threads);
  options.threads = options.threads == 0 ? most : std::min(options.threads, most);
  if (options.policy.empty()) options.policy = context.policy;
  if (!order.devices.empty()) {
    options.devices = order.devices;
    options.split.clear();
  }
  options.on_progress = context.on_progress;
  return options;
}

/// A short request could otherwise ask for all the memory or disk.
void refuse_vast_grids(const Values& outputs) {
  constexpr std::size_t kMostCells = std::size_t{1} << 27U;
  for (const auto& [name, value] : outputs) {
    const auto* terrain = std::get_if<Terrain>(&value);
    const Grid grid = terrain != nullptr ? terrain->source()->grid.value_or(Grid()) : Grid();
    if (grid.rows * grid.columns <= kMostCells) continue;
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

Footage reporting_hooks(const Operation& operation, const OrderContext& context,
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
  return {nullptr, reporter("frames", &frames), reporter("tracks", nullptr)};
}

Answer answer_to(const Order& order, const OrderContext& context, Job& job) {
  const Operation& operation = order.operation();
  std::optional<InScratch> scratch;
  FormArguments arguments(operation, order.form, job);
  const std::optional<ImageOrVideo> opened = arguments.load_inputs();
  if (!arguments.pictures.empty() || !arguments.written.empty()) scratch.emplace(context.scratch);
  for (const auto& [name, before] : arguments.written)
    StagedFile(name, before.view, StagedFile::Sync::no).publish();

  const auto frames = std::make_shared<PlainRecords>();
  std::optional<PictureFiles> pictures;
  if (opened) {
    const Footage hooks = order.reports ? reporting_hooks(operation, context, *frames) : Footage();
    pictures = hand_over(*opened, hooks, arguments.pictures, operation, arguments.values, job);
  } else {
    pictures.emplace(operation, arguments.pictures);
  }
  Answer answer{operation.run(arguments.values, job), {}};
  refuse_vast_grids(answer.outputs);
  if (pictures) {
    pictures->stage(answer.outputs, job);
    pictures->publish();
  } else if (order.reports) {
    answer.outputs["frames"] = frames;
  }
  for (const auto& [name, path] : arguments.pictures) add_files(name, path, answer.files);
  for (const auto& [name, before] : arguments.written)
    add_files(output_for_written_file(operation), name, answer.files);
  answer.result = job.result();
  return answer;
}

/// The main result, a kernel's outputs, and those that were asked for; but no single number.
Form take_kept(const Order& order, Answer& answer) {
  const std::vector<Output>& outputs = order.operation().outputs;
  Form kept;
  for (const Output& output : outputs) {
    Value& value = answer.outputs.at(output.name);
    const auto* array = std::get_if<Array>(&value);
    const bool is_main =
        &output == outputs.data() || output.on_request || output.kind == Output::Kind::value;
    const std::string id = order.keep_as + "-" + output.name;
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

Outcome run_order(const Order& order, const OrderContext& context) {
  if (order.kind == Order::Kind::ping) return {};
  if (order.kind == Order::Kind::list_devices)
    return {.content = {.pieces = {devices_json(list_devices())}}};
  Job job(options_for(order, context));
  if (order.kind == Order::Kind::check_kernel) {
    order.kernel->check(job);
    return {};
  }
  if (!order.warning.empty()) job.warn(order.warning);
  const Operation& operation = order.operation();
  Answer answer = answer_to(order, context, job);
  Outcome outcome;
  if (!order.keep_as.empty()) outcome.kept = take_kept(order, answer);
  const auto* main = std::get_if<Array>(&answer.outputs.at(operation.outputs[0].name));
  if (order.format == Order::Format::npy && main != nullptr) {
    outcome.content = {std::string(kNpyType), FormPart::of_array("", *main).pieces()};
  } else {
    outcome.content = order.format == Order::Format::multipart ? form_answer(operation, answer)
                                                               : json_answer(operation, answer);
  }
  return outcome;
}

}  // namespace inspan
