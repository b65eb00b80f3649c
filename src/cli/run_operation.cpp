#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "cli/video_report.h"
#include "core/cpu.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"
#include "io/arrays.h"
#include "io/data.h"
#include "io/images.h"
#include "io/json.h"
#include "io/summary.h"
#include "io/video/sources.h"
#include "remote/call_form.h"
#include "remote/client.h"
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
  if (input.kind == Input::Kind::terrain)
    return typed.empty() ? Value() : Terrain::file(path_of(typed));
  if (input.kind == Input::Kind::document) return read_document(path_of(typed));
  if (input.kind == Input::Kind::structure) return Structure::file(path_of(typed));
  if (input.kind == Input::Kind::index) return StructureIndex::open(path_of(typed));
  if (typed == "-") return read_file(path_of(typed), kMebibyte);
  return typed.substr(typed.starts_with(kNotAFlag) ? 1 : 0);
}

Value load_list(const Input& input, const std::vector<std::string>& typed, Job& job) {
  std::vector<Array> images;
  std::vector<Structure> structures;
  for (const std::string& file : typed) {
    if (input.kind == Input::Kind::images) {
      images.push_back(load_image_file(path_of(file), job));
    } else {
      structures.push_back(Structure::file(path_of(file)));
    }
  }
  return input.kind == Input::Kind::images ? Value(std::move(images)) : std::move(structures);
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

/// One run of a command. The members' order lets each outlive what refers to it.
class Command {
 public:
  Command(const Operation& operation, const OperationArguments& arguments)
      : operation_(operation),
        arguments_(arguments),
        files_(operation, arguments),
        job_(reported_options()) {
    for (const auto& [name, text] : arguments.parameters) {
      if (!text) continue;
      const Parameter& parameter = operation.parameter(name);
      if (parameter.is_data() && arguments.server) continue;
      if (parameter.kind == Parameter::Kind::image) {
        values_[name] = load_image_file(path_of(*text), job_);
      } else {
        values_[name] =
            parameter.is_data() ? data_of_file(parameter, path_of(*text)) : parameter.parse(*text);
      }
    }
  }

  int run() { return arguments_.server ? run_on_server(*arguments_.server) : run_here(); }

 private:
  static constexpr int kDamagedInput = 3;

  RunOptions reported_options() {
    RunOptions options = run_options(arguments_);
    options.on_progress = [this](const Progress& progress) { on_progress(progress); };
    return options;
  }

  int run_here() {
    operation_.takes_video() ? open_image_or_video() : load_inputs();
    if (values_.contains("out")) deferred_.emplace();  // The operation itself writes a file.
    Values outputs = operation_.run(values_, job_);
    if (!deferred_ && !files_.empty()) deferred_.emplace();
    if (pictures_) pictures_->stage(outputs, job_);
    return finish(outputs, job_.result(), [&] {
      if (pictures_) pictures_->publish();
    });
  }

  /// As a job, which has no limit on its wait and survives a restart of the server.
  int run_on_server(const std::string& url) {
    Client client(url, "", "");
    CallForm call(operation_);
    call.add_options(job_.options());
    call.ask_for(files_.pictures());
    for (const auto& [name, value] : values_) call.add_value(name, value);
    add_files(call);
    if (operation_.takes_video()) {
      const FormPart& input = *find_part(call.form(), operation_.inputs[0].name);
      expect(is_mjpeg_name(input.file_name.value_or("")) ||
             !is_still_image(input.content.view, operation_, values_));
    }
    deferred_.emplace();  // So that Ctrl-C cancels the job.
    Answer answer = client.call_as_job(operation_.name, operation_, call.form(),
                                       video_ ? video_->hooks() : Footage(), job_);
    call.stage(answer);
    return finish(answer.outputs, answer.result, [&] { call.publish(); });
  }

  void add_files(CallForm& call) {
    for (const auto& [name, typed] : arguments_.parameters) {
      if (typed && operation_.parameter(name).is_data()) call.add_file(name, path_of(*typed), job_);
    }
    for (const auto& [name, typed] : arguments_.inputs) {
      const Input& input = *operation_.find_input(name);
      if (input.kind == Input::Kind::text) {
        call.add({name, to_text(load_input(input, typed, job_)), ""});
      } else if (!typed.empty() || input.kind != Input::Kind::terrain) {
        call.add_file(name, path_of(typed), job_);
      }
    }
    for (const std::string& typed : arguments_.listed_inputs)
      call.add_file(operation_.inputs.back().name, path_of(typed), job_);
    for (const std::string& typed : arguments_.named_inputs) {
      const auto [name, file] = split_named_input(typed);
      plain_number(file) ? call.add({name, file, ""}) : call.add_file(name, path_of(file), job_);
    }
  }

  int finish(Values& outputs, const Result& result, const std::function<void()>& publish_pictures) {
    bar_.erase();
    if (video_) {
      publish_pictures();
      video_->finish(outputs, result);
    } else {
      files_.write(outputs, result, publish_pictures);
    }
    deferred_.reset();
    report(outputs, result);
    const auto complete = outputs.find("complete");
    const bool is_partial = complete != outputs.end() && to_text(complete->second) == "false";
    return is_partial ? kDamagedInput : 0;
  }

  void expect(bool is_video) {
    if (is_video) {
      video_.emplace(operation_, arguments_, files_, bar_);
    } else if (arguments_.tracks) {
      fail(ErrorCode::invalid_argument, "--tracks needs a video, and the input is a still image");
    }
  }

  /// Ctrl-C is the ordinary end of a live source, and keeps its results.
  void on_progress(const Progress& progress) {
    if (source_ != nullptr && source_->is_live && DeferredInterrupts::take()) source_->stop();
    DeferredInterrupts::check();
    bar_.show(progress);
  }

  void load_inputs() {
    pictures_.emplace(operation_, files_.pictures());
    request_pictures(files_.pictures(), values_);
    for (const auto& [name, typed] : arguments_.inputs) {
      values_[name] = load_input(*operation_.find_input(name), typed, job_);
    }
    if (const Input& last = operation_.inputs.back(); last.is_list()) {
      values_[last.name] = load_list(last, arguments_.listed_inputs, job_);
    }
    if (const Input* named = operation_.named_arrays()) {
      values_[named->name] = load_named_arrays(arguments_.named_inputs, job_);
    }
  }

  void open_image_or_video() {
    const ImageOrVideo opened = open_source(
        path_of(arguments_.inputs.at(operation_.inputs[0].name)), operation_, values_, job_);
    if (const auto* source = std::get_if<std::shared_ptr<FrameSource>>(&opened))
      source_ = source->get();
    const bool is_live =
        source_ != nullptr && operation_.setting<bool>(values_, "live").value_or(source_->is_live);
    if (is_live || !files_.empty()) deferred_.emplace();
    expect(source_ != nullptr);
    pictures_ = hand_over(opened, video_ ? video_->hooks() : Footage(), files_.pictures(),
                          operation_, values_, job_);
  }

  void report(const Values& outputs, const Result& result) const {
    const bool is_json = arguments_.json || arguments_.json_lines;
    if (is_json && !video_) print(result_json(operation_, outputs, result) + "\n");
    for (const std::string& warning : result.warnings) {
      if (!arguments_.json) print_aside(fmt::format("inspan: warning: {}\n", warning));
    }
    if (!is_json && !(video_ && video_->is_printed())) {
      print(table_for_people(operation_, outputs) + summary(result.run));
    }
    if (arguments_.profile && result.run.profile) print_aside("\n" + result.run.profile->text());
  }

  const Operation& operation_;
  const OperationArguments& arguments_;
  std::optional<DeferredInterrupts> deferred_;
  OutputFiles files_;
  ProgressBar bar_;
  FrameSource* source_ = nullptr;
  Job job_;
  std::optional<PictureFiles> pictures_;  // Unless the input is a video.
  std::optional<VideoReport> video_;
  Values values_;
};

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

RunOptions run_options(const OperationArguments& arguments) {
  return {.devices = arguments.devices,
          .split = arguments.split ? parse_split(*arguments.split) : std::vector<double>(),
          .policy = arguments.policy.value_or(""),
          .priority = arguments.priority ? parse_priority(*arguments.priority) : 0,
          .threads = arguments.threads ? parse_threads(*arguments.threads) : 0,
          .profile = arguments.profile || arguments.trace};
}

int run_operation(const Operation& operation, const OperationArguments& arguments) {
  return Command(operation, arguments).run();
}

}  // namespace inspan
