#include "support/scoped.h"

#include <cstdlib>
#include <fstream>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "inspan-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail(ErrorCode::io_failure, "cannot make {}", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TemporaryFolder::write(const fs::path& name, const std::string& contents) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << contents;
}

std::size_t TemporaryFolder::entries() const {
  return static_cast<std::size_t>(std::distance(fs::directory_iterator(path_), {}));
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), before_(environment(name)) {
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    setenv(name_, before_->c_str(), 1);
  } else {
    unsetenv(name_);
  }
}

}  // namespace inspan
