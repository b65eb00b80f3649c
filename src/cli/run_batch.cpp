// An operation on one image, run on each of many files. Each file's outputs appear when it is done.

#include <algorithm>
#include <mutex>

#include "cli/batch_report.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/kinds.h"
#include "remote/call_form.h"
#include "remote/client.h"
#include "schedule/placement/device_choice.h"
#include "video/formats/video_codecs.h"

namespace inspan {
namespace {

class Batch {
 public:
  Batch(const Operation& operation, const OperationArguments& arguments)
      : operation_(operation),
        arguments_(arguments),
        whole_(options_of_whole()),
        files_(operation, arguments, whole_),
        shared_(call_arguments(operation, arguments, {})),
        report_(operation, arguments, files_, whole_) {
    if (arguments.server) {
      client_.emplace(*arguments.server, "", "", "");
    } else {
      choose_devices(whole_);
      load_parameters();
    }
  }

  int run() {
    const std::size_t count = files_.items().size();
    const auto workers = std::min(count, static_cast<std::size_t>(whole_.threads()));
    threads_ = whole_.threads() / static_cast<int>(workers);
    const DeferredInterrupts deferred;
    whole_.begin_stage("files", count);
    whole_.parallel_for(count, 1,
                        [&](Range one) { take(one.begin, outcome_of(files_.items()[one.begin])); });
    bar_.erase();
    return report_.finish();
  }

 private:
  RunOptions options_of_whole() {
    RunOptions options = run_options(arguments_);
    options.on_progress = [this](const Progress& progress) {
      const std::scoped_lock lock(mutex_);
      bar_.show(progress);
    };
    return options;
  }

  /// Once for all, so that a wrong cascade or background is one error.
  void load_parameters() {
    for (const auto& [name, value] : shared_.values) {
      const bool is_named = operation_.parameter(name).takes_name();
      if (is_named)
        shared_.sources.push_back({name, std::filesystem::path(std::get<std::string>(value))});
    }
    for (const Source& source : std::exchange(shared_.sources, {})) {
      Value loaded =
          operation_.kind_of(source.name)->load({&source, 1}, {operation_, shared_.values, whole_});
      shared_.values[source.name] = std::move(loaded);
    }
  }

  void take(std::size_t index, FileOutcome outcome) {
    const std::scoped_lock lock(mutex_);
    whole_.advance(1);
    early_.emplace(index, std::move(outcome));
    for (; !early_.empty() && early_.begin()->first == reported_; early_.erase(early_.begin())) {
      bar_.erase();
      report_.add(files_.items()[reported_++].input, early_.begin()->second);
    }
  }

  static std::filesystem::path in_made_folder(const std::filesystem::path& file) {
    make_folder(file.parent_path());
    return file;
  }

  FileOutcome outcome_of(const BatchFiles::Item& item) {
    RunOptions options = run_options(arguments_);
    if (!client_) options.threads = threads_;
    options.on_progress = [this](const Progress& progress) {
      DeferredInterrupts::check();
      whole_.checkpoint();
      if (!progress.stage.starts_with(kQueuedStage)) return;
      const std::scoped_lock lock(mutex_);
      if (!std::exchange(has_told_of_waiting_, true)) bar_.show(progress);
    };
    FileOutcome outcome{.began = whole_.seconds()};
    Job job(std::move(options));
    bool is_loaded = false;
    try {
      DeferredInterrupts::check();
      CallArguments call = shared_;
      call.sources.push_back({operation_.inputs[0].name, std::filesystem::path(item.input)});
      for (const auto& [output, folder] : files_.folders()) {
        if (operation_.output(output).is_list()) {
          call.values[output] = true;
          if (is_video_extension(extension_of(item.name)))
            call.paths[output] = in_made_folder(folder / item.stem);
        } else {
          call.paths[output] = in_made_folder(folder / item.name);
        }
      }
      StagedOutputs staged;
      const RecordHooks without_frames = {{"frames", [](const Records& /*frames*/) {}}};
      if (client_) {
        CallForm form(operation_, call, job.options(), job);
        Answer answer = client_->call_as_job(operation_.name, operation_, form.take_form(job),
                                             without_frames, job);
        form.stage(answer, staged);
        outcome.outputs = std::move(answer.outputs);
        outcome.result = std::move(answer.result);
      } else {
        Call here(operation_, std::move(call), staged, job);
        is_loaded = true;
        outcome.outputs = here.run(without_frames);
        here.stage(outcome.outputs);
        outcome.result = job.result();
      }
      stage_lists(item, outcome.outputs, staged, job);
      staged.publish();
    } catch (const NotInstalled& lack) {
      if (is_loaded) throw;  // The operation itself lacks it, and would for every file.
      outcome.error = lack;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled) throw;
      outcome.error = error;
    } catch (const std::bad_alloc&) {
      outcome.error = current_error();
    }
    return outcome;
  }

  /// Takes the images out of the outputs, which may wait for those of earlier files.
  void stage_lists(const BatchFiles::Item& item, Values& outputs, StagedOutputs& staged,
                   const Job& job) const {
    if (operation_.outputs[0].kind == kImage) outputs.at(operation_.outputs[0].name) = {};
    for (const auto& [output, folder] : files_.folders()) {
      const Value value = std::exchange(outputs.at(output), {});
      const auto* images = std::get_if<std::vector<Array>>(&value);
      for (std::size_t at = 0; images != nullptr && at < images->size(); ++at) {
        staged.add_file(
            in_made_folder(folder / fmt::format("{}-{:03}.png", item.stem.native(), at)),
            encode_image((*images)[at], ".png", noted_colour_profile(job)));
      }
    }
  }

  const Operation& operation_;
  const OperationArguments& arguments_;
  std::mutex mutex_;
  ProgressBar bar_;
  bool has_told_of_waiting_ = false;
  Job whole_;
  BatchFiles files_;
  CallArguments shared_;
  BatchReport report_;
  std::optional<Client> client_;
  int threads_ = 1;  // For each file.
  std::map<std::size_t, FileOutcome> early_;
  std::size_t reported_ = 0;
};

}  // namespace

int run_batch(const Operation& operation, const OperationArguments& arguments) {
  return Batch(operation, arguments).run();
}

}  // namespace inspan
