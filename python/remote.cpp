// Calls to a server.

#include <nanobind/stl/string.h>

#include "conversions.h"
#include "core/fail.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "ops/kernel/user_kernel.h"
#include "remote/call_form.h"
#include "remote/client.h"
#include "source.h"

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
        form_(operation_) {
    if (!nb::isinstance<nb::str>(target)) name_ += fmt::format("@{}", operation_.version);
    form_.add_options(options);
    for (const auto [key, value] : fields)
      form_.add({nb::cast<std::string>(key), nb::cast<std::string>(value)});
    PicturePaths pictures;
    for (const auto [key, value] : parameters) {
      const Parameter& parameter = operation_.parameter(nb::cast<std::string>(key));
      if (nb::isinstance<nb::bytes>(value) && parameter.asks_for_output) {
        pictures[parameter.name] = view_of(value);
      } else if (!value.is_none() && (parameter.is_data() || nb::isinstance<nb::tuple>(value))) {
        add(parameter.name, value);
      } else {
        form_.add_value(parameter.name, to_value(value));
      }
    }
    for (std::size_t at = 0; at < inputs.size(); ++at)
      add_input(operation_.inputs.at(at), inputs[at]);
    require_separate(all_of(pictures), read_);
    form_.ask_for(pictures);
  }

  nb::tuple call() {
    return finish(nb::none(),
                  [&](Job& job) { return client_.call(name_, operation_, form_.form(), job); });
  }

  nb::tuple call_as_job(nb::handle on_progress, nb::handle on_frame, nb::handle on_track) {
    const Footage hooks = hooks_for(operation_, on_frame, on_track);
    return finish(on_progress, [&](Job& job) {
      return client_.call_as_job(name_, operation_, form_.form(), hooks, job);
    });
  }

  std::string submit(const std::string& idempotency_key) {
    Job job({.on_progress = progress_hook(nb::none())});
    std::string id;
    {
      const nb::gil_scoped_release released;
      id = client_.submit(name_, form_.take_form(), idempotency_key, job);
    }
    sources_.clear();
    return id;
  }

  nb::tuple wait(const std::string& id, nb::handle on_progress, nb::handle on_frame,
                 nb::handle on_track) {
    const Footage hooks = hooks_for(operation_, on_frame, on_track);
    return finish(on_progress, [&](Job& job) { return client_.wait(id, operation_, hooks, job); });
  }

 private:
  void add(const std::string& name, nb::handle given) {
    const Source& source = sources_.emplace_back(given);
    if (source.array.is_valid()) return form_.add(FormPart::of_array(name, borrow(source.array)));
    if (source.is_handle) return form_.add({name, std::string(source.bytes)});
    if (!source.is_path) return form_.add({name, {source.bytes, nullptr}, ""});
    Job job;
    form_.add_file(name, read_.emplace_back(source.bytes), job);
  }

  void add_input(const Input& input, nb::handle given) {
    if (given.is_none()) return;
    if (input.kind == Input::Kind::text)
      return form_.add({input.name, std::string(view_of(given)), ""});
    if (input.is_list()) {
      for (const nb::handle one : given) add(input.name, one);
    } else if (input.kind == Input::Kind::named_arrays) {
      for (const auto [key, value] : nb::cast<nb::dict>(given))
        add(std::string(view_of(key)), value);
    } else {
      add(input.name, given);
    }
  }

  /// The outputs, the report, and the JSON of each output that stays on the server.
  nb::tuple finish(nb::handle on_progress, const std::function<Answer(Job&)>& fetch) {
    Job job({.on_progress = progress_hook(on_progress)});
    Answer answer;
    {
      const nb::gil_scoped_release released;
      answer = fetch(job);
      form_.stage(answer);
      form_.publish();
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
  CallForm form_;
  std::vector<Source> sources_;
  std::vector<std::filesystem::path> read_;
};

/// A .npy file comes back as an array, and all else as bytes.
nb::object request(Client& client, const std::string& method, const std::string& path,
                   const std::string& type, nb::handle body) {
  HttpClient::Request asked{method, path, {type}};
  const std::optional<Source> source = body.is_none() ? std::nullopt : std::optional(Source(body));
  Job job({.on_progress = progress_hook(nb::none())});
  HttpClient::Response response;
  {
    const nb::gil_scoped_release released;
    if (source && source->array.is_valid()) {
      asked.content.pieces = FormPart::of_array("", borrow(source->array)).pieces();
    } else if (source) {
      asked.content.pieces = {source->is_path ? contents_of(source->bytes)
                                              : Bytes(source->bytes, nullptr)};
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
      .def(nb::init<std::string, std::string, std::string>())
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
