#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ops/operation.h"

// Each command takes its arguments as they were typed, and returns the exit status.

namespace inspan {

using Typed = std::optional<std::string>;

struct OperationArguments {
  std::map<std::string, std::string> inputs;
  std::map<std::string, Typed> parameters;    ///< Flags as "true" or "false".
  std::map<std::string, Typed> output_files;  ///< For the outputs that are made on request.
  Typed out;
  Typed trace;
  std::string devices = "auto";
  Typed split;
  Typed threads;
  bool json = false;
  bool profile = false;
};
int run_operation(const Operation& operation, const OperationArguments& arguments);

int show_operations(bool json);
int show_devices(bool json);

struct SelftestArguments {
  Typed devices;
  Typed threads;
  bool quick = false;
  bool json = false;
};
int run_selftest(const SelftestArguments& arguments);

struct ServeArguments {
  std::string port = "8080";
  Typed state;
  Typed threads;
  std::string max_body = "256";
};
int run_server(const ServeArguments& arguments);

}  // namespace inspan
