#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output_files.h"
#include "cli/terminal.h"
#include "cli/video_report.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "io/array_text.h"
#include "remote/call_form.h"
#include "remote/client.h"
#include "report/json.h"
#include "report/summary.h"
#include "schedule/placement/device_choice.h"
#include "schema/call.h"
#include "video/formats/open.h"

namespace inspan {
namespace {

std::string path_of(const std::string& typed) {
  return typed == "-" ? "/dev/stdin" : typed;
}

Source file_source(const std::string& name, const std::string& typed) {
  return {name, std::filesystem::path(path_of(typed))};
}

Source text_source(const std::string& name, const std::string& typed) {
  const bool is_marked = typed.starts_with(kNotAFlag);
  return {
      name,
      Bytes(typed == "-" ? read_file(path_of(typed), kMebibyte) : typed.substr(is_marked ? 1 : 0)),
      ""};
}

/// One run of a command. The members' order lets each outlive what refers to it.
class Command {
 public:
  Command(const Operation& operation, const OperationArguments& arguments)
      : operation_(operation),
        arguments_(arguments),
        files_(operation, arguments),
        job_(reported_options()) {}

  int run() {
    CallArguments call = call_arguments(operation_, arguments_, files_.pictures());
    if (files_.printed()) call.values[*files_.printed()] = true;
    files_.require_separate_from(call);
    return arguments_.server ? run_on_server(*arguments_.server, call) : run_here(std::move(call));
  }

 private:
  RunOptions reported_options() {
    RunOptions options = run_options(arguments_);
    options.on_progress = [this](const Progress& progress) { on_progress(progress); };
    return options;
  }

  int run_here(CallArguments arguments) {
    Call call(operation_, std::move(arguments), staged_, job_);
    if (operation_.takes_stream()) expect_image_or_video(call.arguments());
    if (call.arguments().contains("out"))
      deferred_.emplace();  // The operation itself writes a file.
    Values outputs = call.run(hooks());
    if (!deferred_ && !files_.empty()) deferred_.emplace();
    call.stage(outputs);
    return finish(outputs, job_.result());
  }

  /// As a job, which has no limit on its wait and survives a restart of the server.
  int run_on_server(const std::string& url, const CallArguments& arguments) {
    Client client(url, "", "", "");
    CallForm call(operation_, arguments, job_.options(), job_);
    if (operation_.takes_stream()) {
      const FormPart& input = *find_part(call.form(), operation_.inputs[0].name);
      expect(is_mjpeg_name(input.file_name.value_or("")) ||
             !is_still_image(input.content.view, operation_, arguments.values));
    }
    const FormPart* image = find_part(call.form(), "image");
    const Bytes first_image = image != nullptr ? image->content : Bytes();
    deferred_.emplace();  // So that Ctrl-C cancels the job.
    Answer answer =
        client.call_as_job(operation_.name, operation_, call.take_form(job_), hooks(), job_);
    call.stage(answer, staged_);
    if (files_.main()) note_colour_profile(first_image.view, job_);
    return finish(answer.outputs, answer.result);
  }

  RecordHooks hooks() { return video_ ? video_->hooks() : RecordHooks(); }

  int finish(Values& outputs, const Result& result) {
    bar_.erase();
    if (video_) {
      video_->finish(outputs, result);
    } else {
      files_.write(outputs, result, staged_, job_);
      job_.require_whole_files();
      staged_.publish();
    }
    deferred_.reset();
    report(outputs, result);
    const auto complete = outputs.find("complete");
    const bool is_partial = complete != outputs.end() && to_text(complete->second) == "false";
    return is_partial ? kDamagedInput : 0;
  }

  void expect(bool is_video) {
    if (is_video) {
      video_.emplace(operation_, arguments_, files_, staged_, bar_);
    } else if (arguments_.tracks) {
      fail(ErrorCode::invalid_argument, "--tracks needs a video, and the input is a still image");
    }
  }

  /// Ctrl-C is the ordinary end of a live source, and keeps its results.
  void on_progress(const Progress& progress) {
    if (source_ != nullptr && source_->is_live && DeferredInterrupts::take()) source_->stop();
    DeferredInterrupts::check();
    if (source_ != nullptr && source_->is_live && !arguments_.profile)
      tell_of(job_.result().warnings);
    bar_.show(progress);
  }

  /// Each once. A camera's cannot wait for its end.
  void tell_of(const std::vector<std::string>& warnings) {
    for (; told_ < warnings.size() && !arguments_.json; ++told_) {
      bar_.erase();
      print_warning(warnings[told_]);
    }
  }

  void expect_image_or_video(const Values& loaded) {
    if (const auto* video = object_if<VideoInput>(loaded.at(operation_.inputs[0].name)))
      source_ = video->source.get();
    const bool is_live =
        source_ != nullptr && operation_.setting<bool>(loaded, "live").value_or(source_->is_live);
    if (is_live || !files_.empty()) deferred_.emplace();
    expect(source_ != nullptr);
  }

  void report(const Values& outputs, const Result& result) {
    const bool is_json = arguments_.json || arguments_.json_lines;
    if (is_json && !video_) print(result_json(operation_, outputs, result) + "\n");
    tell_of(result.warnings);
    if (files_.printed()) {
      print(std::get<std::string>(outputs.at(*files_.printed())));
    } else if (!is_json && !(video_ && video_->is_printed())) {
      print((video_ ? video_->for_people(outputs) : table_for_people(operation_, outputs)) +
            run_summary(result.run));
    }
    if (arguments_.profile && result.run.profile) print_aside("\n" + result.run.profile->text());
  }

  const Operation& operation_;
  const OperationArguments& arguments_;
  std::optional<DeferredInterrupts> deferred_;
  OutputFiles files_;
  ProgressBar bar_;
  FrameSource* source_ = nullptr;
  std::size_t told_ = 0;  // Warnings.
  Job job_;
  StagedOutputs staged_;
  std::optional<VideoReport> video_;
};

}  // namespace

std::string run_summary(const RunReport& run) {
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

CallArguments call_arguments(const Operation& operation, const OperationArguments& typed,
                             const OutputPaths& paths) {
  CallArguments call{.paths = paths};
  for (const auto& [name, text] : typed.parameters) {
    if (!text) continue;
    const Parameter& parameter = operation.parameter(name);
    if (parameter.is_data()) {
      call.sources.push_back(file_source(name, *text));
    } else {
      call.values[name] = parameter.parse(*text);
    }
  }
  for (const auto& [name, text] : typed.inputs) {
    const Input& input = *operation.find_input(name);
    if (text.empty() && input.is_optional) continue;
    call.sources.push_back(input.kind == &kText ? text_source(name, text)
                                                : file_source(name, text));
  }
  // The inputs after a list take its last words.
  const std::vector<std::string>& listed = typed.listed_inputs;
  const auto list = std::ranges::find_if(operation.inputs, &Input::is_list);
  if (!listed.empty() && std::ssize(listed) < operation.inputs.end() - list) {
    fail(ErrorCode::invalid_argument, "{} needs its {} and then its {}", operation.name, list->name,
         operation.inputs.back().name);
  }
  for (std::size_t at = 0; at < listed.size(); ++at) {
    const auto from_end = static_cast<std::ptrdiff_t>(listed.size() - at);
    const auto input =
        from_end < operation.inputs.end() - list ? operation.inputs.end() - from_end : list;
    call.sources.push_back(file_source(input->name, listed[at]));
  }
  for (const std::string& word : typed.named_inputs) {
    const auto [name, file] = split_named_input(word);
    const std::string& input = operation.inputs.back().name;
    call.sources.push_back(plain_number(file) ? text_source(input, file)
                                              : file_source(input, file));
    call.sources.back().key = name;
  }
  return call;
}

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

int run_operation(const Operation& operation, OperationArguments arguments) {
  if (is_batch(operation, arguments)) return run_batch(operation, arguments);
  if (!arguments.images.empty()) arguments.inputs[operation.inputs[0].name] = arguments.images[0];
  return Command(operation, arguments).run();
}

}  // namespace inspan
