#pragma once

#include <string>
#include <string_view>
#include <vector>

// The shells' scripts only pass the typed words to the program, so they never fall out of date.

namespace inspan {

/// What the scripts call. It is followed by the words after "inspan", up to the cursor.
constexpr std::string_view kCompleteCommand = "--complete";

struct KnownFlag {
  std::string name;  ///< With its hyphens.
  bool takes_value = false;
  std::vector<std::string> values;  ///< Those worth offering.
};

struct KnownCommand {
  std::string name;
  std::vector<KnownFlag> flags;
  std::vector<std::string> first_words;  ///< If its first argument is a choice.
};

/// What the last word may become, a line each. Empty where a file's name is the best guess.
std::string completions(const std::vector<KnownCommand>& commands,
                        const std::vector<std::string>& words);

/// For bash, zsh or fish.
std::string_view completion_script(std::string_view shell);

}  // namespace inspan
