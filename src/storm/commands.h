#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "schema/operation.h"

// The components of a topology. Each talks to Storm until that closes its input. docs/storm.md
// describes their tuples.

namespace inspan::storm {

/// What every component of one topology is given alike.
struct Setup {
  const Operation& operation;  ///< detect or plates.
  Values parameters;
  RunOptions options;
  std::filesystem::path out;  ///< For the spout and the reducer.
};

struct SpoutSettings {
  std::vector<std::string> sources;
  std::filesystem::path spool;  ///< Empty: frames travel in their tuples.
  std::size_t pending = 32;     ///< Of one source's frames.
};

/// `find` and `read` are the layers of plates, and `search` is both.
enum class Stage : std::uint8_t { search, find, read };

void run_spout(const Setup& setup, const SpoutSettings& settings);
void run_searcher(const Setup& setup, Stage stage);
void run_reducer(const Setup& setup);

}  // namespace inspan::storm
