#include "structure/selection.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

using Test = Selection::Test;
using Kind = Atom::Kind;

constexpr std::size_t kLongestSelection = 65536;
constexpr int kDeepest = 50;

bool is_backbone(const Atom& atom) {
  return atom.kind == Kind::protein &&
         (atom.name == "N" || atom.name == "CA" || atom.name == "C" || atom.name == "O");
}

bool is_nucleic_backbone(const Atom& atom) {
  static const std::set<std::string> names = {"P", "O5'", "C5'", "C4'", "C3'", "O3'"};
  return atom.kind == Kind::nucleic && names.contains(replace_all(atom.name, '*', '\''));
}

bool is_hydrogen(const Atom& atom) {
  return atom.element == "H" || atom.element == "D";
}

const std::map<std::string, bool (*)(const Atom&), std::less<>>& classes() {
  static const std::map<std::string, bool (*)(const Atom&), std::less<>> all = {
      {"all", [](const Atom&) { return true; }},
      {"ca", [](const Atom& atom) { return atom.is_alpha_carbon(); }},
      {"backbone", is_backbone},
      {"nucleic_backbone", is_nucleic_backbone},
      {"sidechain",
       [](const Atom& atom) {
         return atom.kind == Kind::protein && !is_backbone(atom) && atom.name != "OXT" &&
                atom.name != "H" && atom.name != "HN" && atom.name != "HA";
       }},
      {"heavy", [](const Atom& atom) { return !is_hydrogen(atom); }},
      {"hydrogen", is_hydrogen},
      {"protein", [](const Atom& atom) { return atom.kind == Kind::protein; }},
      {"nucleic", [](const Atom& atom) { return atom.kind == Kind::nucleic; }},
      {"water", [](const Atom& atom) { return atom.kind == Kind::water; }},
      {"hetero", [](const Atom& atom) { return atom.is_hetero; }},
  };
  return all;
}

/// Commas count as spaces.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char letter : text) {
    const bool is_bracket = letter == '(' || letter == ')';
    const bool is_space = std::string_view(" \t\r\n,").find(letter) != std::string_view::npos;
    if (is_bracket || is_space) words.emplace_back();
    if (!is_space) words.back() += letter;
    if (is_bracket) words.emplace_back();
  }
  std::erase(words, "");
  return words;
}

class Parser {
 public:
  /// `backbone` is what that word stands for.
  Parser(std::string_view text, std::string_view backbone)
      : text_(text), backbone_(backbone), words_(words_of(text)) {}

  Test parse() {
    Test test = joined("or", 0);
    if (at_ < words_.size()) reject("'and' or 'or'");
    return test;
  }

  bool needs_names = false;
  bool needs_alpha_carbons = false;

 private:
  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorCode::invalid_argument, "in the selection {}, {} should be {}", quote(text_),
         at_ < words_.size() ? quote(words_[at_]) : "the end", expected);
  }

  [[nodiscard]] std::string next() const {
    return at_ < words_.size() ? lower_case(words_[at_]) : "";
  }

  bool take(std::string_view word) {
    if (next() != word) return false;
    ++at_;
    return true;
  }

  [[nodiscard]] bool is_at_value() const {
    const std::string word = next();
    return !word.empty() && word != "and" && word != "or" && word != ")" && word != "(";
  }

  Test joined(std::string_view joint, int depth) {
    const bool is_or = joint == "or";
    std::vector<Test> parts;
    do {
      parts.push_back(is_or ? joined("and", depth) : single(depth));
    } while (take(joint));
    if (parts.size() == 1) return parts[0];
    return [parts = std::move(parts), is_or](const Atom& atom, std::size_t index) {
      const auto holds = [&](const Test& part) { return part(atom, index); };
      return is_or ? std::ranges::any_of(parts, holds) : std::ranges::all_of(parts, holds);
    };
  }

  Test single(int depth) {
    if (depth > kDeepest) fail(ErrorCode::too_large, "a selection may nest {} deep", kDeepest);
    if (take("not")) return std::not_fn(single(depth + 1));
    if (take("(")) {
      Test inner = joined("or", depth + 1);
      if (!take(")")) reject("')'");
      return inner;
    }
    needs_alpha_carbons = needs_alpha_carbons || next() == "ca";
    needs_names = needs_names || (next() != "ca" && next() != "all" && next() != "index");
    if (take("name")) return named(&Atom::name, false);
    if (take("resname")) return named(&Atom::residue_name, false);
    if (take("element")) return named(&Atom::element, false);
    if (take("chain")) return named(&Atom::chain, true);
    if (take("segment") || take("segid")) return named(&Atom::segment, false);
    if (take("resid")) return numbered(false);
    if (take("index")) return numbered(true);
    const auto known = classes().find(next() == "backbone" ? std::string(backbone_) : next());
    if (known == classes().end()) {
      std::vector<std::string> names = {"name",    "resname", "element", "chain",
                                        "segment", "resid",   "index"};
      for (const auto& [name, test] : classes()) names.push_back(name);
      reject("one of " + join(names, ", "));
    }
    ++at_;
    return [test = known->second](const Atom& atom, std::size_t) { return test(atom); };
  }

  Test named(std::string Atom::* field, bool minds_case) {
    std::vector<std::string> names;
    for (; is_at_value(); ++at_) names.push_back(minds_case ? words_[at_] : next());
    if (names.empty()) reject("a name");
    return [=](const Atom& atom, std::size_t) {
      const std::string own = minds_case ? atom.*field : lower_case(atom.*field);
      return std::ranges::any_of(names, [&](std::string_view name) {
        return name.ends_with('*') ? own.starts_with(name.substr(0, name.size() - 1)) : own == name;
      });
    };
  }

  Test numbered(bool by_index) {
    std::vector<std::pair<std::int64_t, std::int64_t>> runs;
    do {
      const std::string word = next();
      const std::size_t dash = word.find_first_of("-:", 1);
      const auto first = parse_number<std::int64_t>(word.substr(0, dash));
      auto last =
          dash == std::string::npos ? first : parse_number<std::int64_t>(word.substr(dash + 1));
      if (first && at_ + 1 < words_.size() && lower_case(words_[at_ + 1]) == "to") {
        at_ += 2;
        last = parse_number<std::int64_t>(next());
      }
      if (!first || !last || *last < *first) reject("a number, or a range such as 10 to 20");
      runs.emplace_back(*first, *last);
      ++at_;
    } while (is_at_value());
    return [=](const Atom& atom, std::size_t index) {
      const std::int64_t own = by_index ? static_cast<std::int64_t>(index) : atom.residue_number;
      return std::ranges::any_of(runs,
                                 [&](auto run) { return own >= run.first && own <= run.second; });
    };
  }

  std::string_view text_;
  std::string_view backbone_;
  std::vector<std::string> words_;
  std::size_t at_ = 0;
};

}  // namespace

Selection::Selection(std::string_view text) : text_(text) {
  if (text.size() > kLongestSelection) {
    fail(ErrorCode::too_large, "a selection may have {} characters", kLongestSelection);
  }
  Parser parser(text, "backbone");
  tests_ = {parser.parse(), Parser(text, "nucleic_backbone").parse()};
  needs_names_ = parser.needs_names;
  needs_alpha_carbons_ = parser.needs_alpha_carbons;
}

AtomIndices Selection::in(const Ensemble& ensemble, std::size_t frame) const {
  const Topology* atoms = ensemble.topology(frame);
  if (atoms == nullptr && (needs_names_ || (needs_alpha_carbons_ && ensemble.is_trajectory))) {
    fail(ErrorCode::invalid_argument,
         "{} does not name its atoms, which the selection {} needs; give a topology, or select all",
         ensemble.name, quote(text_));
  }
  const Atom nameless{
      .name = "CA", .residue_name = {}, .chain = {}, .element = {}, .kind = Kind::protein};
  for (const Test& test : tests_) {
    AtomIndices indices;
    for (std::size_t at = 0, count = ensemble.atoms(frame); at < count; ++at) {
      if (test(atoms != nullptr ? (*atoms)[at] : nameless, at))
        indices.push_back(static_cast<std::uint32_t>(at));
    }
    if (!indices.empty()) return indices;
  }
  const bool suggests_backbone =
      needs_alpha_carbons_ && atoms != nullptr && std::ranges::any_of(*atoms, is_nucleic_backbone);
  fail(ErrorCode::bad_input, "the selection {} has none of the {} atoms of {}{}", quote(text_),
       ensemble.atoms(frame), ensemble.name,
       suggests_backbone ? "; for a nucleic acid, select backbone" : "");
}

}  // namespace inspan
