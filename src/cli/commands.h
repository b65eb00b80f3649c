#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/call.h"
#include "service/settings.h"

// Each command takes its arguments as they were typed, and returns the exit status.

namespace inspan {

using Typed = std::optional<std::string>;

/// Put before a word that starts with a minus sign, and taken off again.
constexpr char kNotAFlag = '\v';

/// These throw unless the text is a number in the range.
std::size_t whole_number(const char* name, std::string_view text, double min, double max);
double real_number(const char* name, std::string_view text, double min, double max);

struct OperationArguments {
  std::map<std::string, std::string> inputs;
  std::vector<std::string> listed_inputs;   ///< For an input that takes several files.
  std::vector<std::string> images;          ///< For an operation on one image, which runs on each.
  std::vector<std::string> named_inputs;    ///< Each NAME=FILE.
  std::map<std::string, Typed> parameters;  ///< Flags as "true" or "false".
  std::map<std::string, Typed> output_files;  ///< For the outputs that are made on request.
  Typed out;
  Typed trace;
  Typed tracks;
  std::string devices = "auto";
  Typed split;
  Typed policy;
  Typed priority;
  Typed threads;
  Typed server;
  bool json = false;
  bool json_lines = false;
  bool profile = false;
};
/// The name and the rest of NAME=FILE. Throws if there is no =.
std::pair<std::string, std::string> split_named_input(std::string_view typed);
/// Those that say where it runs.
RunOptions run_options(const OperationArguments& arguments);
CallArguments call_arguments(const Operation& operation, const OperationArguments& typed,
                             const OutputPaths& paths);
/// Its time and its devices, as a line.
std::string run_summary(const RunReport& run);
int run_operation(const Operation& operation, OperationArguments arguments);

constexpr int kFailedWhileRunning = 1;
constexpr int kBadUsage = 2;
constexpr int kDamagedInput = 3;

/// Whether its only input is an image, or else a video.
bool takes_one_image(const Operation& operation);
/// Whether the arguments ask for a run on each of several files.
bool is_batch(const Operation& operation, const OperationArguments& arguments);
int run_batch(const Operation& operation, const OperationArguments& arguments);

struct StormArguments {
  OperationArguments call;  ///< Its parameters are those of detect and plates together.
  std::string operation = "detect";
  std::string stage = "search";
  Typed spool;
  Typed pending;
};
int run_bolt(const StormArguments& arguments);
int run_spout(const StormArguments& arguments);

int show_operations(bool json);
int show_devices(bool json);
int run_doctor(bool json);

struct ModelsArguments {
  std::string action = "list";
  std::vector<std::string> names;
  bool json = false;
};
int run_models(const ModelsArguments& arguments);

struct SelftestArguments {
  Typed devices;
  Typed threads;
  bool quick = false;
  bool json = false;
};
int run_selftest(const SelftestArguments& arguments);

struct SimulateArguments {
  std::string workers;
  std::string cpu_seconds;
  std::string gpu_seconds;
  Typed policy;
  Typed nodes;
  Typed gpus;
  Typed top_workers;
  Typed noise;
  Typed seed;
  Typed seconds;
  Typed threads;
  Typed out;
  Typed picture;
  Typed picture_size;
  bool json = false;
};
int run_simulation(const SimulateArguments& arguments);

/// One of serve's numbers.
struct ServeLimit {
  const char* flag;
  const char* unit;
  const char* help;
  double min;
  double max;
  std::variant<std::size_t ServiceSettings::*, double ServiceSettings::*> setting;
};
const std::vector<ServeLimit>& serve_limits();
/// With its default.
std::string help_for(const ServeLimit& limit);

struct ServeArguments {
  ServiceSettings settings;  ///< Those that need no reading.
  std::string port = "8080";
  Typed state;
  Typed threads;
  std::map<std::string, Typed> limits;
  bool is_child = false;
};
int run_server(const ServeArguments& arguments);

/// The one that was typed, or else the usual one.
std::filesystem::path state_folder(const Typed& typed);

struct KeysArguments {
  std::string action;
  std::string name;
  Typed state;
};
int run_keys(const KeysArguments& arguments);

struct JobsArguments {
  std::string action = "list";
  std::vector<std::string> words;
  Typed client;
  Typed state;
  bool json = false;
};
int run_jobs(const JobsArguments& arguments);

int run_certificate(const Typed& state);

}  // namespace inspan
