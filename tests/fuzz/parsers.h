#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/job.h"

namespace inspan {

/// Reads the bytes as a front end would, and uses what comes of them.
using Parser = void (*)(std::string_view bytes, Job& job);

const std::map<std::string, Parser>& parsers();

/// Returns if the bytes are taken, or refused as the caller's fault. Any other exception escapes.
void feed(Parser parser, std::string_view bytes);

}  // namespace inspan
