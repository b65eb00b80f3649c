#include "python_context.h"

namespace inspan {
namespace {

nb::handle get_options;  // Never freed. PyContextVar_Get is no part of the stable ABI.

}  // namespace

void PythonContext::connect(nb::handle variable) {
  get_options = nb::getattr(variable, "get").release();
}

const RunOptions& PythonContext::options() {
  if (!held_.is_valid()) held_ = get_options();
  const RunOptions& chosen = *nb::inst_ptr<RunOptions>(held_);
  if (devices_.empty()) return chosen;
  changed_ = std::make_unique<RunOptions>(chosen);
  changed_->devices = devices_;
  changed_->split.clear();
  return *changed_;
}

Result PythonContext::run(const std::function<void(Job&)>& work, std::uint8_t home) {
  RunOptions chosen = with_home(options(), home);
  chosen.on_progress = progress_hook(nb::none());
  Job job(std::move(chosen));
  {
    const ReleasedGil released;
    work(job);
  }
  Result result = job.result();
  for (const std::string& warning : result.warnings) {
    if (unless_exiting([&] { return PyErr_WarnEx(PyExc_RuntimeWarning, warning.c_str(), 1); }) != 0)
      throw nb::python_error();
  }
  return result;
}

}  // namespace inspan
