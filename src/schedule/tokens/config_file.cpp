// Reads the configuration. The only file that includes the TOML parser.

// toml++ 3.3 asserts what a bad key need not obey, and under NDEBUG assumes it. With neither, it
// goes on to its own error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <fnmatch.h>
#include <toml++/toml.h>

#include <algorithm>
#include <tuple>

#include "core/fail.h"
#include "core/text.h"
#include "schedule/tokens/config.h"

namespace inspan {
namespace {

using Section = SharingConfig::Section;

[[noreturn]] void wrong(const toml::source_region& place, const std::string& cause) {
  fail(ErrorCode::bad_input, "line {}: {}", place.begin.line, cause);
}

double share_in(const toml::node& value, std::string_view key) {
  const std::optional<double> number = value.is_number() ? value.value<double>() : std::nullopt;
  if (number && *number >= 1 && *number <= 100) return *number / 100;
  wrong(value.source(), fmt::format("{} must be per cent, from 1 to 100", key));
}

Policy policy_in(const toml::node& value) {
  if (!value.is_string()) wrong(value.source(), "policy must be a name in quotes");
  try {
    return Policy::parse(value.value_or(std::string()));
  } catch (const Error& error) {
    wrong(value.source(), error.what());
  }
}

/// Alone it means tokens:N; beside another policy it is a ceiling.
Policy with_tokens(const toml::node& value, std::optional<Policy> given) {
  const std::int64_t count = value.value_exact<std::int64_t>().value_or(-1);
  if (count < 0 || std::cmp_greater(count, Policy::kMostTokens)) {
    wrong(value.source(),
          fmt::format("tokens must be a whole number from 0 to {}", Policy::kMostTokens));
  }
  using Kind = Policy::Kind;
  if (given && (given->kind == Kind::tokens || given->kind <= Kind::gpu_always)) {
    wrong(value.source(),
          fmt::format("tokens cannot be given beside the policy {}", given->name()));
  }
  Policy policy = given.value_or(Policy{.kind = Kind::tokens});
  policy.tokens = static_cast<std::size_t>(count);
  return policy;
}

std::vector<std::string> stages_in(const toml::node& value) {
  const toml::array* list = value.as_array();
  if (list == nullptr || !list->is_homogeneous<std::string>()) {
    wrong(value.source(), R"(stages must be a list of names, such as ["detect", "hough"])");
  }
  std::vector<std::string> stages;
  for (const toml::node& stage : *list) stages.push_back(stage.value_or(std::string()));
  return stages;
}

/// An id, or a PCI address as inspan, lspci or nvidia-smi prints it.
std::string gpu_named(const toml::key& key) {
  std::string name = lower_case(key.str());
  const auto matches = [&](const char* pattern) {
    return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0;
  };
  if (matches("@(cuda|opencl):+([0-9])")) return name;
  if (!matches("?(+([0-9a-f]):)[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f]?(.[0-7])")) {
    wrong(key.source(), fmt::format("the GPU {} is neither an id such as cuda:0 nor a PCI address",
                                    quote(key.str())));
  }
  std::string address = name.substr(0, name.find('.'));
  if (address.size() == 5) address.insert(0, ":");
  while (address.size() > 10 && address[0] == '0') address.erase(0, 1);
  return std::string(10 - std::min<std::size_t>(address.size(), 10), '0') + address;
}

class Reader {
 public:
  explicit Reader(const std::string& host) : host_(host) {}

  std::vector<Section> read(const toml::table& file) && {
    read_table(file, "", "");
    std::ranges::sort(kept_, {}, &Kept::order);
    std::vector<Section> sections(kept_.size());
    std::ranges::transform(kept_, sections.begin(), &Kept::section);
    return sections;
  }

 private:
  struct Kept {
    std::tuple<int, bool, toml::source_index> order;
    Section section;
  };

  template <class Read>
  static void for_each_table(const toml::key& key, const toml::node& value, const Read& read) {
    const std::string cause =
        fmt::format(R"({0} needs a name and its own table, as in [{0}."NAME"])", key.str());
    if (!value.is_table()) wrong(key.source(), cause);
    for (const auto& [name, table] : *value.as_table()) {
      if (!table.is_table() || name.empty()) wrong(name.source(), cause);
      read(name, *table.as_table());
    }
  }

  void read_table(const toml::table& table, const std::string& node, const std::string& gpu) {
    Section section{.gpu = gpu};
    for (const auto& [key, value] : table) {
      if (key == "policy") {
        section.policy = policy_in(value);
      } else if (key == "max_load" || key == "max_memory") {
        (key == "max_load" ? section.max_load : section.max_memory) = share_in(value, key.str());
      } else if (key == "stages" && gpu.empty()) {
        section.stages = stages_in(value);
      } else if (key == "gpu" && gpu.empty()) {
        for_each_table(key, value, [&](const toml::key& name, const toml::table& inner) {
          read_table(inner, node, gpu_named(name));
        });
      } else if (key == "node" && node.empty() && gpu.empty()) {
        for_each_table(key, value, [&](const toml::key& name, const toml::table& inner) {
          read_table(inner, std::string(name.str()), "");
        });
      } else if (key != "tokens") {
        wrong(key.source(),
              fmt::format(
                  "{} is no setting here; there are policy, tokens, max_load, max_memory{}{}",
                  quote(key.str()), gpu.empty() ? ", stages, gpu" : "",
                  gpu.empty() && node.empty() ? ", node" : "; a name with dots needs quotes"));
      }
    }
    if (const toml::node* tokens = table.get("tokens")) {
      section.policy = with_tokens(*tokens, section.policy);
    }
    if (!node.empty() && !is_this_host(node)) return;
    const int closeness = node.empty() ? 0 : node.find_first_of("*?[") != std::string::npos ? 1 : 2;
    kept_.push_back({{closeness, !gpu.empty(), table.source().begin.line}, std::move(section)});
  }

  [[nodiscard]] bool is_this_host(const std::string& pattern) const {
    return fnmatch(pattern.c_str(), host_.c_str(), FNM_CASEFOLD) == 0 ||
           fnmatch(pattern.c_str(), host_.substr(0, host_.find('.')).c_str(), FNM_CASEFOLD) == 0;
  }

  const std::string& host_;
  std::vector<Kept> kept_;
};

}  // namespace

SharingConfig SharingConfig::parse(std::string_view toml, const std::string& host) {
  if (toml.substr(0, 4).find('\0') != std::string_view::npos) {
    fail(ErrorCode::bad_input, "line 1: the file is UTF-16 or not text; save it as UTF-8");
  }
  SharingConfig config;
  try {
    config.sections_ = Reader(host).read(toml::parse(toml));
  } catch (const toml::parse_error& error) {
    const auto lines = split(toml, '\n');
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    wrong(error.source(),
          fmt::format("{} is not TOML: {}", quote(lines[line - 1]), error.description()));
  }
  return config;
}

}  // namespace inspan
