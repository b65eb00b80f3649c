#include "cli/commands.h"
#include "core/fail.h"
#include "core/text.h"
#include "ops/detect/detect.h"
#include "ops/plates/plates.h"
#include "storm/commands.h"

namespace inspan {
namespace {

storm::Setup setup_of(const StormArguments& arguments) {
  storm::Setup setup{arguments.operation == "plates" ? plates_operation() : detect_operation(),
                     {},
                     run_options(arguments.call),
                     arguments.call.out.value_or("")};
  for (const auto& [name, text] : arguments.call.parameters) {
    if (!text) continue;
    const Parameter& parameter = setup.operation.parameter(name);
    setup.parameters[name] = parameter.check(parameter.parse(*text));
  }
  return setup;
}

}  // namespace

int run_bolt(const StormArguments& arguments) {
  using storm::Stage;
  const std::string& stage = arguments.stage;
  if (stage == "tracks") {
    storm::run_reducer(setup_of(arguments));
  } else {
    storm::run_searcher(setup_of(arguments), stage == "find"   ? Stage::find
                                             : stage == "read" ? Stage::read
                                                               : Stage::search);
  }
  return 0;
}

int run_spout(const StormArguments& arguments) {
  storm::SpoutSettings settings{arguments.call.listed_inputs, arguments.spool.value_or("")};
  constexpr std::string_view kInVariable = "env:";
  for (std::string& source : settings.sources) {
    if (!source.starts_with(kInVariable)) continue;
    const std::string name = source.substr(kInVariable.size());
    source = environment(name.c_str()).value_or("");
    if (source.empty())
      fail(ErrorCode::invalid_argument, "the variable {} names no source", quote(name));
  }
  if (arguments.pending) settings.pending = whole_number("pending", *arguments.pending, 1, 50'000);
  storm::run_spout(setup_of(arguments), settings);
  return 0;
}

}  // namespace inspan
