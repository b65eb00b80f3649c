#include "service/worker_request.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.h"
#include "core/memory/lru_cache.h"
#include "core/system/cpu.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "neural/kind.h"
#include "ops/catalog.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace {

constexpr std::size_t kLongestOption = 4096;
constexpr std::size_t kItemsBeforeForm = 10;
constexpr std::size_t kItemsInPart = 4;

/// A kernel that is called again keeps its compiled programs.
std::shared_ptr<const UserKernel> kernel_of(std::string_view json) {
  static auto& recent = *new LruCache<const UserKernel, 32>();  // Drivers may be gone at exit.
  std::shared_ptr<const UserKernel> kernel = recent.find(json);
  if (kernel == nullptr)
    recent.keep(json, kernel = std::make_shared<const UserKernel>(kernel_from_json(json)));
  return kernel;
}

bool flag_of(const std::string& name, std::string_view text) {
  return std::get<bool>(Parameter{.name = name, .help = {}}.parse(text));
}

void read_option(const std::string& name, std::string_view text, CallOptions& options) {
  if (name == "devices") options.run.devices = text;
  if (name == "split") options.run.split = parse_split(text);
  if (name == "policy") options.run.policy = text;
  if (name == "priority") options.run.priority = parse_priority(text);
  if (name == "threads") options.run.threads = parse_threads(text);
  if (name == "profile") options.run.profile = flag_of(name, text);
  if (name == "keep") options.keeps = flag_of(name, text);
  if (name == "deadline") {
    const Parameter seconds{
        .name = name, .kind = Parameter::Kind::real, .help = {}, .min = 0.001, .max = 1e9};
    options.deadline_seconds = std::get<double>(seconds.parse(text));
  }
  if (name == "format") {
    const Parameter formats{.name = name,
                            .kind = Parameter::Kind::choice,
                            .help = {},
                            .choices = {"json", "npy", "multipart"}};
    const auto chosen =
        std::ranges::find(formats.choices, std::get<std::string>(formats.parse(text)));
    options.format = static_cast<WorkerRequest::Format>(chosen - formats.choices.begin());
  }
}

}  // namespace

const Operation& WorkerRequest::operation() const {
  return kernel != nullptr ? kernel->operation() : find_operation(operation_name);
}

bool WorkerRequest::brings_model() const {
  return std::ranges::any_of(form, [&](const FormPart& part) {
    const bool is_blank = part.content.view.empty() && part.file_name.value_or("").empty();
    return operation().kind_of(part.name) == &kModel && !is_blank &&
           !is_model_name(part.content.view);
  });
}

Pieces WorkerRequest::to_message() const {
  Pieces message = {std::to_string(static_cast<int>(kind)),
                    operation_name,
                    kernel != nullptr ? kernel_json(kernel->definition()) : "",
                    std::to_string(static_cast<int>(format)),
                    keep_as,
                    reports ? "1" : "",
                    std::to_string(threads),
                    devices,
                    warning,
                    becomes_json ? "1" : ""};
  for (const FormPart& part : form) {
    message.insert(message.end(), {part.name, part.content,
                                   part.file_name ? "@" + *part.file_name : "", part.npy_header});
  }
  return message;
}

WorkerRequest WorkerRequest::from_message(const Pieces& message) {
  const auto number = [&](std::size_t at) {
    return parse_number<std::size_t>(message.at(at).view).value_or(0);
  };
  WorkerRequest work{static_cast<Kind>(number(0)),
                     message.at(1).text(),
                     message.at(2).view.empty() ? nullptr : kernel_of(message[2].view),
                     {},
                     static_cast<Format>(number(3)),
                     message.at(4).text(),
                     number(5) == 1,
                     number(9) == 1,
                     number(6),
                     message.at(7).text(),
                     message.at(8).text()};
  for (std::size_t at = kItemsBeforeForm; at + kItemsInPart <= message.size(); at += kItemsInPart) {
    work.form.push_back({message[at].text(), message[at + 1], {}, message[at + 3].text()});
    if (!message[at + 2].view.empty()) work.form.back().file_name = message[at + 2].view.substr(1);
  }
  return work;
}

std::string kernel_json(const KernelDefinition& definition) {
  return dump({{"name", definition.name},
               {"version", definition.version},
               {"language", definition.language},
               {"signature", definition.signature},
               {"threads", definition.threads},
               {"source", definition.source}});
}

KernelDefinition kernel_from_json(std::string_view text) {
  KernelDefinition definition{.signature = {}, .source = {}, .version = 0};
  const std::map<std::string, std::string*> texts = {{"name", &definition.name},
                                                     {"language", &definition.language},
                                                     {"signature", &definition.signature},
                                                     {"threads", &definition.threads},
                                                     {"source", &definition.source}};
  const Json json = parse_json_object(text, "the kernel's definition");
  for (const auto& [key, value] : json.items()) {
    if (key == "version") {
      const Parameter version{
          .name = key, .kind = Parameter::Kind::integer, .help = {}, .min = 1, .max = 1e9};
      definition.version = std::get<std::int64_t>(
          version.parse(value.is_string() ? value.get<std::string>() : dump(value)));
    } else if (!texts.contains(key)) {
      fail(ErrorCode::invalid_argument,
           "a kernel has a name, version, language, signature, threads and source, but no {}",
           quote(key));
    } else if (!value.is_string()) {
      fail(ErrorCode::invalid_argument, "a kernel's {} must be text", key);
    } else {
      *texts.at(key) = value;
    }
  }
  return definition;
}

bool CallOptions::has(const Operation& operation, const FormPart& part) {
  constexpr std::array<std::string_view, 9> kNames = {
      "devices", "split", "policy", "priority", "threads", "profile", "deadline", "keep", "format"};
  const bool is_named_array = operation.named_arrays() != nullptr &&
                              (part.file_name || part.content.view.starts_with(kHandlePrefix));
  return !is_named_array && std::ranges::count(kNames, part.name) > 0;
}

CallOptions::CallOptions(const Operation& operation, const Form& form) {
  std::set<std::pair<std::string, bool>> seen;
  for (const FormPart& part : form) {
    const Input* input = operation.find_input(part.name);
    const bool may_repeat = input != nullptr && input->is_list();
    const bool is_option = has(operation, part);
    const bool is_named_array = operation.named_arrays() != nullptr && part.file_name;
    const bool is_parameter =
        std::ranges::count(operation.parameters, part.name, &Parameter::name) > 0;
    if (!may_repeat && !seen.emplace(replace_all(part.name, '-', '_'),
                                     is_option || (is_parameter && !is_named_array))
                            .second) {
      fail(ErrorCode::invalid_argument, "the form has {} twice", quote(part.name));
    }
    // A browser sends a box that was left blank.
    if (is_option && !part.content.view.empty())
      read_option(part.name, part.content.view.substr(0, kLongestOption), *this);
  }
}

}  // namespace inspan
