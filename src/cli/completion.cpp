#include "cli/completion.h"

#include <algorithm>

namespace inspan {
namespace {

// Bash makes a word of the = in --flag=value, and replaces only what follows it.
constexpr std::string_view kBash = R"script(_inspan() {
  local word words=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)
}
complete -o default -F _inspan inspan
)script";

constexpr std::string_view kZsh = R"script(_inspan() {
  local -a found
  found=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _inspan inspan
)script";

constexpr std::string_view kFish = R"script(function __inspan_words
  set -l words (commandline -opc)
  set -l last (commandline -ct)
  command $words[1] --complete $words[2..] "$last" 2>/dev/null
end
complete -c inspan -n '__inspan_words | string length -q' -f -a '(__inspan_words)'
)script";

template <class Known>
std::vector<std::string> names_of(const std::vector<Known>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Known& one : all) names.push_back(one.name);
  return names;
}

std::vector<std::string> candidates(const std::vector<KnownCommand>& commands,
                                    const std::vector<std::string>& words) {
  const bool is_flag = words.back().starts_with('-');
  if (words.size() == 1)
    return is_flag ? std::vector<std::string>{"--help", "--version"} : names_of(commands);
  const auto command = std::ranges::find(commands, words[0], &KnownCommand::name);
  if (command == commands.end()) return {};
  const auto flag = std::ranges::find(command->flags, words[words.size() - 2], &KnownFlag::name);
  if (flag != command->flags.end() && flag->takes_value && !words.back().starts_with("--"))
    return flag->values;
  if (is_flag) return names_of(command->flags);
  return words.size() == 2 ? command->first_words : std::vector<std::string>();
}

}  // namespace

std::string completions(const std::vector<KnownCommand>& commands,
                        const std::vector<std::string>& words) {
  if (words.empty()) return "";
  std::string lines;
  for (const std::string& word : candidates(commands, words)) {
    if (word.starts_with(words.back())) lines += word + '\n';
  }
  return lines;
}

std::string_view completion_script(std::string_view shell) {
  return shell == "bash" ? kBash : (shell == "zsh" ? kZsh : kFish);
}

}  // namespace inspan
