// Declares the commands and their flags. The only file that includes CLI11.

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <deque>
#include <span>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/text.h"
#include "draw/picture_size.h"
#include "image/cascade/cascade.h"
#include "image/kinds.h"
#include "ops/catalog.h"
#include "service/workers/worker_main.h"

namespace inspan {
namespace {

constexpr int kInterrupted = 130;

CLI::Option* add_text(CLI::App& command, const std::string& flags, Typed& target,
                      const std::string& placeholder, const std::string& help) {
  return command
      .add_option_function<std::string>(
          flags, [&target](const std::string& text) { target = text; }, help)
      ->type_name(placeholder);
}

void add_threads(CLI::App& command, Typed& target) {
  add_text(command, "--threads", target, "N",
           "CPU threads (default: INSPAN_THREADS, or every usable core)");
}

void add_policy(CLI::App& command, Typed& target) {
  add_text(command, "--policy", target, "P",
           "How devices are shared: adaptive (default), tokens:N, single, utilization, priority, "
           "gpu-always or cpu-only");
}

void declare_simulation(CLI::App& command, SimulateArguments& arguments) {
  const auto require = [&](const char* flag, std::string& target, const char* form,
                           const char* help) {
    command.add_option(flag, target, help)->required()->type_name(form);
  };
  require("--workers", arguments.workers, "N,...", "On each node; several give a row each");
  require("--cpu-seconds", arguments.cpu_seconds, "S", "For a frame on a worker's own core");
  require("--gpu-seconds", arguments.gpu_seconds, "A,B,...",
          "A card's seconds for each finished frame with one, two... users; the last repeats");
  add_text(command, "--policy", arguments.policy, "P,...", "Those to compare (default: several)");
  add_text(command, "--nodes", arguments.nodes, "N", "(default: 1)");
  add_text(command, "--gpus", arguments.gpus, "N", "On each node (default: 1)");
  add_text(command, "--top-workers", arguments.top_workers, "N",
           "For priority: the workers on each node that run the top stage (default: all)");
  add_text(command, "--noise", arguments.noise, "X",
           "The spread of frames' times; 0.1 is 10% (default: 0)");
  add_text(command, "--seed", arguments.seed, "N", "Of the noise (default: 1)");
  add_text(command, "--seconds", arguments.seconds, "S",
           "Simulated time (default: that of 1,000 frames on a core)");
  add_threads(command, arguments.threads);
  add_text(command, "--out", arguments.out, "FILE", "The table, as .json, .csv or .tsv");
  add_text(command, "--picture", arguments.picture, "FILE", "The chart, as .svg or an image");
  add_text(command, "--picture-size", arguments.picture_size, "WxH", kPictureSizeHelp);
  command.add_flag("--json", arguments.json, "Print JSON");
}

void add_state(CLI::App& command, Typed& target) {
  add_text(command, "--state", target, "DIR",
           "The server's jobs, kernels and keys (default: ~/.local/state/inspan)");
}

void declare_service(CLI::App& command, ServeArguments& arguments) {
  ServiceSettings& settings = arguments.settings;
  command
      .add_option("--host", settings.host,
                  "Any but loopback needs keys, and is served with TLS (default: 127.0.0.1)")
      ->type_name("ADDRESS");
  command.add_option("--port", arguments.port, "0 picks a free one (default: 8080)")
      ->type_name("N");
  add_state(command, arguments.state);
  CLI::Option* certificate =
      command
          .add_option("--certificate", settings.certificate, "Serve HTTPS with this chain, in PEM")
          ->type_name("FILE");
  command.add_option("--private-key", settings.private_key, "Its key, unless the same file has it")
      ->type_name("FILE")
      ->needs(certificate);
  CLI::Option* tls =
      command.add_flag("--tls", settings.wants_tls,
                       "Serve HTTPS even on loopback, with a certificate of its own making");
  command
      .add_flag("--behind-proxy", settings.is_behind_proxy,
                "A proxy ends TLS, so serve plain HTTP on any address")
      ->excludes(tls);
  command.add_flag("--kernels", settings.has_kernels, "Run clients' own kernels, in a sandbox");
  command
      .add_flag("--child", arguments.is_child,
                "Serve only the program that started it, until that closes standard input")
      ->excludes("--state");
  command.add_flag("--quiet", settings.is_quiet, "Log no request or job that succeeds");
  command
      .add_option("--policy", settings.policy,
                  "How devices are shared, for requests that do not say")
      ->type_name("P");
  add_threads(command, arguments.threads);
  for (const ServeLimit& limit : serve_limits()) {
    add_text(command, std::string("--") + limit.flag, arguments.limits[limit.flag], limit.unit,
             help_for(limit))
        ->group("Limits");
  }
}

void declare_keys(CLI::App& command, KeysArguments& arguments) {
  command
      .add_option("action", arguments.action,
                  "add and replace print a new key; remove also ends its calls and jobs")
      ->required()
      ->check(CLI::IsMember({"add", "list", "replace", "remove"}));
  command.add_option("client", arguments.name, "Whose key it is")->type_name("NAME");
  add_state(command, arguments.state);
}

void declare_jobs(CLI::App& command, JobsArguments& arguments) {
  command
      .add_option(
          "action", arguments.action,
          "remove also deletes results; give FROM TO passes jobs and kernels to another client")
      ->check(CLI::IsMember({"list", "cancel", "remove", "give"}));
  command.add_option("ids", arguments.words, "Only these jobs")->type_name("ID");
  add_text(command, "--client", arguments.client, "NAME",
           "Only this client's: a key's name, or uid:N");
  add_state(command, arguments.state);
  command.add_flag("--json", arguments.json, "List them as JSON");
}

std::string placeholder_for(const Parameter& parameter) {
  switch (parameter.kind.plain) {
    case Parameter::Kind::choice:
      return join(parameter.choices, "|");
    case Parameter::Kind::size:
      return "WxH";
    case Parameter::Kind::box:
      return "X,Y,W,H";
    case Parameter::Kind::data:
      return parameter.takes_name() ? "NAME|FILE" : "FILE";
    case Parameter::Kind::integers:
    case Parameter::Kind::reals:
      return "N,...";
    case Parameter::Kind::text:
      return "LIST";
    case Parameter::Kind::words:
      return "TEXT";
    default:
      return "N";
  }
}

void add_parameter(CLI::App& command, const Operation& operation, const Parameter& parameter,
                   OperationArguments& arguments) {
  const std::string name = replace_all(parameter.name, '_', '-');
  if (parameter.asks_for_output) {
    const bool is_folder = operation.output(parameter.name).is_list();
    add_text(command, "--" + name, arguments.output_files[parameter.name],
             is_folder ? "DIR" : "FILE", parameter.help)
        ->group("Results");
    return;
  }
  Typed& target = arguments.parameters[parameter.name];
  if (parameter.kind == Parameter::Kind::path) {
    add_text(command, "--" + name, target, "FILE", parameter.help)->required()->group("Results");
    return;
  }
  const std::string fallback = to_text(parameter.default_value);
  const std::string help =
      fmt::format("{} (default: {})", parameter.help, fallback.empty() ? "automatic" : fallback);
  if (parameter.takes_number) {  // words_of has given it a value in any case.
    add_text(command, "--" + name, target, "[N]", help)->group("Parameters");
    return;
  }
  if (parameter.kind == Parameter::Kind::flag) {
    command.add_flag_callback(
               "--" + name, [&target] { target = "true"; }, help)
        ->disable_flag_override()
        ->group("Parameters");
    command.add_flag_callback("--no-" + name, [&target] { target = "false"; })
        ->disable_flag_override()
        ->group("Parameters");
    return;
  }
  add_text(command, "--" + name, target, placeholder_for(parameter), help)->group("Parameters");
}

void add_placement(CLI::App& command, OperationArguments& arguments) {
  command.option_defaults()->group("Running");
  command
      .add_option("--devices", arguments.devices,
                  "auto (default), or ids with commas: cpu,opencl:0,cuda:1")
      ->type_name("LIST");
  add_text(command, "--split", arguments.split, "LIST",
           "Per cent for each device (default: balanced while running)");
  add_policy(command, arguments.policy);
  add_text(command, "--priority", arguments.priority, "N",
           "This stage's rank under the policy priority; 1 is the top");
  add_threads(command, arguments.threads);
}

void declare_component(CLI::App& command, StormArguments& arguments) {
  command
      .add_option("--operation", arguments.operation, "What the topology does (default: detect)")
      ->check(CLI::IsMember({"detect", "plates"}));
  add_text(command, "--out", arguments.call.out, "DIR",
           "The results; for the spout and the stage tracks");
  for (const Operation* operation : operations()) {
    for (const Parameter& parameter : operation->parameters) {
      if (!operation->takes_stream() || parameter.asks_for_output ||
          arguments.call.parameters.contains(parameter.name))
        continue;
      add_parameter(command, *operation, parameter, arguments.call);
    }
  }
  add_placement(command, arguments.call);
}

void declare_bolt(CLI::App& command, StormArguments& arguments) {
  command
      .add_option("--stage", arguments.stage,
                  "search (default); find and read, its layers for plates; or tracks, the reducer")
      ->check(CLI::IsMember({"search", "find", "read", "tracks"}));
  declare_component(command, arguments);
}

void declare_spout(CLI::App& command, StormArguments& arguments) {
  command
      .add_option(
          "sources", arguments.call.listed_inputs,
          "Videos, folders of images or streams' URLs; env:NAME is the one in that variable")
      ->required()
      ->type_name("SOURCE");
  add_text(command, "--spool", arguments.spool, "DIR",
           "Frames go through this shared folder (default: in their tuples, as PNG)");
  add_text(command, "--pending", arguments.pending, "N",
           "A source's frames on their way (default: 32)");
  declare_component(command, arguments);
}

void declare_operation(CLI::App& command, const Operation& operation,
                       OperationArguments& arguments) {
  for (const Input& input : operation.inputs) {
    if (input.is_named()) {
      command.add_option(input.name, arguments.named_inputs, input.help)->type_name("NAME=FILE");
      continue;
    }
    if (takes_one_image(operation)) {
      command
          .add_option(
              input.name, arguments.images,
              input.help + "; - is standard input. Of several, each gets its own output in DIR/")
          ->required()
          ->type_name("FILE");
      continue;
    }
    if (input.is_list()) {
      std::string help = input.help;
      for (const Input* later = &input; later != &operation.inputs.back();) {
        ++later;
        help += fmt::format(". Then the {}: {}", later->name, later->help);
      }
      command.add_option(input.name, arguments.listed_inputs, help)
          ->required(!input.is_optional)
          ->type_name("FILE");
      break;
    }
    command
        .add_option(input.name, arguments.inputs[input.name], input.help + "; - is standard input")
        ->required(!input.is_optional)
        ->type_name(input.kind == &kText ? "TEXT" : "FILE");
  }
  for (const Parameter& parameter : operation.parameters) {
    add_parameter(command, operation, parameter, arguments);
  }
  command.option_defaults()->group("Results");
  if (!arguments.parameters.contains("out")) {
    add_text(command, "--out", arguments.out, "FILE",
             operation.outputs[0].kind == kImage
                 ? "The image, or .npy or .json"
                 : "The main result, as .json, .jsonl, .csv, .tsv or .npy");
  }
  CLI::Option* json =
      command.add_flag("--json", arguments.json, "Print one JSON object instead of a table");
  if (operation.takes_stream()) {
    command.add_flag("--jsonl", arguments.json_lines, "Print a line of JSON for each frame")
        ->excludes(json);
    add_text(command, "--tracks", arguments.tracks, "FILE",
             "The tracks, as .json, .jsonl, .csv or .tsv; - prints each as JSON when it ends, and "
             "a camera's when it starts");
  }
  add_placement(command, arguments);
  command.add_flag("--profile", arguments.profile,
                   "Print time by layer, path and device on standard error");
  add_text(command, "--trace", arguments.trace, "FILE", "Write a Chrome trace");
  add_text(command, "--server", arguments.server, "URL",
           "Run it on that server; a key goes in INSPAN_KEY");
}

/// A flag that may take a number takes the next word only if that is one.
void complete_bare_flags(std::vector<std::string>& words) {
  for (const Operation* operation : operations()) {
    if (words.empty() || words[0] != operation->name) continue;
    for (const Parameter& parameter : operation->parameters) {
      const auto flag = std::ranges::find(words, "--" + parameter.name);
      if (!parameter.takes_number || flag == words.end()) continue;
      if (flag + 1 == words.end() || !parse_number<double>(flag[1])) *flag += "=true";
    }
  }
}

/// The words in reverse, as CLI11 wants them. It would take an expression such as -a for a flag, so
/// that is put behind kNotAFlag.
std::vector<std::string> words_of(const CLI::App& app, int argc, char** argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  const bool takes_text = std::ranges::any_of(operations(), [&](const Operation* operation) {
    return !words.empty() && words[0] == operation->name && operation->inputs[0].kind == &kText;
  });
  for (std::size_t at = 1; takes_text && at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool is_flag = word == "-h" || word.starts_with("--");
    const CLI::Option* before =
        words[at - 1].starts_with("--")
            ? app.get_subcommand(words[0])->get_option_no_throw(words[at - 1])
            : nullptr;
    const bool is_value = before != nullptr && before->get_items_expected_max() > 0;
    if (word.size() < 2 || word[0] != '-' || is_flag || is_value) continue;
    words[at].insert(0, 1, kNotAFlag);
  }
  complete_bare_flags(words);
  std::ranges::reverse(words);
  return words;
}

std::vector<std::string> values_of(const CLI::Option& option) {
  if (option.get_name() == "--cascade") return short_cascade_names();
  if (option.get_name() == "--model") return {"face"};
  if (option.get_name() == "--devices") return {"auto", "cpu", "cuda:0", "opencl:0"};
  if (option.get_name() == "--policy")
    return {"adaptive", "tokens:2", "single", "utilization", "priority", "gpu-always", "cpu-only"};
  // Choices show in the help as a|b, or as TEXT:{a,b} where CLI11 checks them.
  std::string shown = option.get_type_name();
  if (const std::size_t brace = shown.find('{'); brace != std::string::npos)
    shown = replace_all(shown.substr(brace + 1, shown.size() - brace - 2), ',', '|');
  if (shown.find('|') == std::string::npos) return {};
  const std::vector<std::string_view> choices = split(shown, '|');
  return {choices.begin(), choices.end()};
}

std::vector<KnownCommand> known_commands(const CLI::App& app) {
  std::vector<KnownCommand> commands;
  for (const CLI::App* declared : app.get_subcommands({})) {
    KnownCommand& command = commands.emplace_back();
    command.name = declared->get_name();
    for (const CLI::Option* option : declared->get_options()) {
      if (option->nonpositional()) {
        command.flags.push_back(
            {option->get_name(), option->get_items_expected_max() > 0, values_of(*option)});
      } else if (command.first_words.empty()) {
        command.first_words = values_of(*option);
      }
    }
  }
  return commands;
}

/// CLI11 repeats the words that it refuses, or what follows their =.
std::string usage_text(const CLI::ParseError& error, int argc, char** argv) {
  std::string text = error.what();
  for (std::string_view word : std::span(argv, static_cast<std::size_t>(argc))) {
    if (word.starts_with("--")) word.remove_prefix(word.find('=') + 1);
    boost::replace_all(text, word, printable(without_secrets(word)));
  }
  return text;
}

int run(int argc, char** argv) {
  CLI::App app("inspan: every CPU core and GPU, with no GPU code", "inspan");
  app.set_version_flag("--version", fmt::format("inspan {}", version()));
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, std::function<int()>> actions;
  const auto command = [&](const std::string& name, const std::string& help,
                           std::function<int()> action) -> CLI::App& {
    CLI::App* added = app.add_subcommand(name, help);
    actions[added] = std::move(action);
    return *added;
  };

  std::deque<OperationArguments> operation_arguments;
  for (const Operation* operation : operations()) {
    OperationArguments& arguments = operation_arguments.emplace_back();
    const auto action = [operation, &arguments] { return run_operation(*operation, arguments); };
    declare_operation(command(operation->name, operation->summary, action), *operation, arguments);
  }

  bool json = false;
  command("ops", "List the operations", [&] {
    return show_operations(json);
  }).add_flag("--json", json, "Print their whole descriptions as JSON");
  command("devices", "List the devices and who holds them, and say why a driver gave none", [&] {
    return show_devices(json);
  }).add_flag("--json", json, "Print JSON");

  command("doctor", "Say which drivers and optional libraries were found, and how to get the rest",
          [&] { return run_doctor(json); })
      .add_flag("--json", json, "Print JSON");

  ModelsArguments models;
  CLI::App& catalog = command("models", "List the neural models, or download one",
                              [&] { return run_models(models); });
  catalog.add_option("action", models.action, "get downloads, and checks what came")
      ->check(CLI::IsMember({"list", "get"}));
  catalog.add_option("names", models.names, "face or plates")->type_name("NAME");
  catalog.add_flag("--json", models.json, "List them as JSON");

  SelftestArguments checks;
  CLI::App& selftest = command("selftest", "Run every kernel on every device against the CPU",
                               [&] { return run_selftest(checks); });
  add_text(selftest, "--devices", checks.devices, "LIST", "Ids with commas (default: all)");
  add_threads(selftest, checks.threads);
  selftest.add_flag("--quick", checks.quick, "Only the small samples");
  selftest.add_flag("--json", checks.json, "Print JSON");

  SimulateArguments model;
  declare_simulation(command("simulate", "Predict throughput under each policy, on a virtual clock",
                             [&] { return run_simulation(model); }),
                     model);

  ServeArguments service;
  declare_service(
      command("serve", "Offer the operations over HTTP", [&] { return run_server(service); }),
      service);

  StormArguments bolt;
  declare_bolt(command("bolt", "Search frames or make tracks, for Apache Storm",
                       [&] { return run_bolt(bolt); }),
               bolt);
  StormArguments spout;
  declare_spout(command("spout", "Read videos and streams, for Apache Storm",
                        [&] { return run_spout(spout); }),
                spout);

  KeysArguments keys;
  declare_keys(command("keys", "Manage a server's API keys", [&] { return run_keys(keys); }), keys);
  JobsArguments jobs;
  declare_jobs(command("jobs", "List or cancel the jobs of a server's clients",
                       [&] { return run_jobs(jobs); }),
               jobs);
  Typed state;
  add_state(command("certificate", "Print the pin of a server's own certificate, for INSPAN_PIN",
                    [&] { return run_certificate(state); }),
            state);

  std::string shell;
  const auto print_script = [&] {
    print(completion_script(shell));
    return 0;
  };
  command("completion", "Print the script with which a shell completes commands", print_script)
      .add_option("shell", shell, "For example: source <(inspan completion bash)")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  if (argc > 1 && argv[1] == kCompleteCommand) {
    print(completions(known_commands(app), {argv + 2, argv + argc}));
    return 0;
  }

  try {
    app.parse(words_of(app, argc, argv));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    fail(ErrorCode::invalid_argument, "{}; see 'inspan {}--help'", usage_text(error, argc, argv),
         chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (!app.get_subcommands().empty()) return actions.at(app.get_subcommands()[0])();
  print_aside(app.help());
  return kBadUsage;
}

}  // namespace
}  // namespace inspan

// Visible, for the launcher of a Python environment.
[[gnu::visibility("default")]] int main(int argc, char** argv) {
  using namespace inspan;
  try {
    if (argc > 1 && std::string_view(argv[1]) == kWorkerCommand)
      return run_worker({argv + 1, argv + argc});
    exit_on_interrupt();
    return run(argc, argv);
  } catch (...) {
    const Error error = current_error();
    print_aside("inspan: " + printable(error.what(), "\n") + "\n");
    if (error.code() == ErrorCode::cancelled) return kInterrupted;
    return is_callers_fault(error.code()) ? kBadUsage : kFailedWhileRunning;
  }
}
