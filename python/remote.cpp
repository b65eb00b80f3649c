// Calls to a server.

#include <nanobind/stl/string.h>

#include "arguments.h"
#include "conversions.h"
#include "core/fail.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "ops/kernel/user_kernel.h"
#include "remote/call_form.h"
#include "remote/client.h"

namespace inspan {
namespace {

/// A call, from its arguments to its result. It holds the arrays until it is sent.
class RemoteCall {
 public:
  /// `target` is an operation's name, or a kernel.
  RemoteCall(Client& client, nb::handle target, const nb::tuple& inputs, const nb::dict& parameters,
             const RunOptions& options, const nb::dict& fields)
      : client_(client),
        operation_(operation_of(target)),
        name_(operation_.name),
        form_(form_of(inputs, parameters, options)) {
    if (!nb::isinstance<nb::str>(target)) name_ += fmt::format("@{}", operation_.version);
    for (const auto [key, value] : fields)
      form_.add({nb::cast<std::string>(key), nb::cast<std::string>(value)});
  }

  nb::tuple call() {
    return finish(nb::none(), [&](Job& job) {
      return client_.call(name_, operation_, form_.take_form(job), job);
    });
  }

  nb::tuple call_as_job(nb::handle on_progress, nb::handle on_frame, nb::handle on_track) {
    const RecordHooks hooks = hooks_for(operation_, on_frame, on_track);
    return finish(on_progress, [&](Job& job) {
      return client_.call_as_job(name_, operation_, form_.take_form(job), hooks, job);
    });
  }

  std::string submit(const std::string& idempotency_key) {
    Job job({.on_progress = progress_hook(nb::none())});
    std::string id;
    {
      const ReleasedGil released;
      id = client_.submit(name_, form_.take_form(job), idempotency_key, job);
    }
    keeper_.clear();
    return id;
  }

  nb::tuple wait(const std::string& id, nb::handle on_progress, nb::handle on_frame,
                 nb::handle on_track) {
    const RecordHooks hooks = hooks_for(operation_, on_frame, on_track);
    return finish(on_progress, [&](Job& job) { return client_.wait(id, operation_, hooks, job); });
  }

 private:
  CallForm form_of(const nb::tuple& inputs, const nb::dict& parameters, const RunOptions& options) {
    Job job;
    return {operation_, keeper_.arguments(operation_, inputs, parameters, true), options, job};
  }

  /// The outputs, the report, and the JSON of each output that stays on the server.
  nb::tuple finish(nb::handle on_progress, const std::function<Answer(Job&)>& fetch) {
    Job job({.on_progress = progress_hook(on_progress)});
    Answer answer;
    {
      const ReleasedGil released;
      answer = fetch(job);
      StagedOutputs staged;
      form_.stage(answer, staged);
      staged.publish();
    }
    nb::list kept;
    for (const Output& output : operation_.outputs) {
      const auto found = answer.kept.find(output.name);
      kept.append(found == answer.kept.end() ? nb::none()
                                             : to_python(std::string_view(found->second)));
    }
    return nb::make_tuple(to_python(operation_.outputs, answer.outputs),
                          to_python(std::move(answer.result)), kept);
  }

  Client& client_;
  const Operation& operation_;
  std::string name_;
  SourceKeeper keeper_;
  CallForm form_;
};

/// A .npy file comes back as an array, and all else as bytes.
nb::object request(Client& client, const std::string& method, const std::string& path,
                   const std::string& type, nb::handle body) {
  HttpClient::Request asked{method, path, {type}};
  SourceKeeper keeper;
  const auto source = body.is_none() ? std::nullopt : std::optional(keeper.source("body", body));
  Job job({.on_progress = progress_hook(nb::none())});
  HttpClient::Response response;
  {
    const ReleasedGil released;
    if (source && source->array() != nullptr) {
      asked.content.pieces = FormPart::of_array("", *source->array()).pieces();
    } else if (source) {
      std::vector<MappedFilePtr> mapped;
      asked.content.pieces = {source->path() != nullptr ? contents_of(*source->path(), &mapped)
                                                        : source->bytes()};
      for (const MappedFilePtr& file : mapped) job.watch(file);
    }
    response = client.request(std::move(asked), job);
  }
  if (response.type == kNpyType)
    return to_numpy(FormPart::of_npy("the answer", response.body).array());
  return nb::bytes(response.body.view.begin(), response.body.view.size());
}

}  // namespace

void bind_remote(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Client>(module, "Client")
      .def(nb::init<std::string, std::string, std::string, std::string>())
      .def("with_deadline", &Client::with_deadline, "seconds"_a)
      .def("request", request, "method"_a, "path"_a, "type"_a = "", "body"_a.none() = nb::none());
  nb::class_<RemoteCall>(module, "RemoteCall")
      .def(nb::init<Client&, nb::handle, const nb::tuple&, const nb::dict&, const RunOptions&,
                    const nb::dict&>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("call", &RemoteCall::call)
      .def("call_as_job", &RemoteCall::call_as_job, "on_progress"_a.none(), "on_frame"_a.none(),
           "on_track"_a.none())
      .def("submit", &RemoteCall::submit)
      .def("wait", &RemoteCall::wait, "id"_a, "on_progress"_a.none(), "on_frame"_a.none(),
           "on_track"_a.none());
}

}  // namespace inspan
