#include "ops/kernel/user_kernel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "array/plan/context.h"
#include "array/text/parser.h"
#include "core/element_types.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "image/kinds.h"
#include "inspan/functions.h"

namespace inspan {
namespace {

constexpr std::array<std::string_view, 4> kLanguages = {"portable", "opencl", "cuda", "expression"};

Parameter parameter_for(const Declaration& declared) {
  Parameter parameter{.name = declared.name, .help = declared.type_text};
  if (declared.dtype != DType::boolean) {
    parameter.kind = is_float(declared.dtype) ? Parameter::Kind::real : Parameter::Kind::integer;
    visit_basic_type(declared.dtype, [&]<class T>(T) {
      // Numbers travel as doubles, which hold whole ones up to 2^53.
      const double exact = std::is_integral_v<T> ? 0x1p53 : HUGE_VAL;
      parameter.min = std::max(static_cast<double>(std::numeric_limits<T>::lowest()), -exact);
      parameter.max = std::min(static_cast<double>(std::numeric_limits<T>::max()), exact);
    });
  }
  parameter.is_required = !declared.default_text;
  if (declared.default_text) parameter.default_value = parameter.parse(*declared.default_text);
  return parameter;
}

Expr number_of(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  return std::get<double>(value);
}

Values synthetic_arguments(const Signature& signature, std::size_t size) {
  constexpr std::size_t kMaxElements = std::size_t{1} << 22U;
  Sizes sizes;
  Values arguments;
  for (const Declaration& input : signature.inputs) {
    if (!input.extents) {
      const auto whole = static_cast<std::int64_t>(size);
      arguments[input.name] = input.dtype == DType::boolean
                                  ? Value(true)
                                  : (is_float(input.dtype) ? Value(1.0) : Value(whole));
      continue;
    }
    for (const Extent& extent : *input.extents) {
      for (const std::string& name : extent.names()) sizes[name] = size;
    }
    const Shape shape = input.shape(sizes);
    if (element_count(shape) > kMaxElements) fail(ErrorCode::too_large, "too large to try");
    const std::vector<std::uint8_t> ones(element_count(shape), 1);
    arguments[input.name] = Expr(Array::borrow(ones, shape)).astype(input.dtype).eval().clone();
  }
  return arguments;
}

/// In UTF-8, with LF for each line break.
std::string plain_source(std::string_view source) {
  TextDecoder decoder;
  std::string plain;
  for (std::string_view rest = decoder.decode(source); !rest.empty();) {
    const std::string_view before = rest;
    const std::string_view line = take_line(rest);
    plain += line;
    if (line.size() < before.size()) plain += '\n';
  }
  return plain;
}

}  // namespace

UserKernel::UserKernel(KernelDefinition definition)
    : definition_(std::move(definition)), signature_(definition_.signature) {
  if (definition_.source.size() > kLongestSource) {
    fail(ErrorCode::too_large, "a kernel's source may have {} MiB", kLongestSource / kMebibyte);
  }
  definition_.source = plain_source(definition_.source);
  if (trim(definition_.source).empty() || definition_.source.find('\0') != std::string::npos) {
    fail(ErrorCode::invalid_argument, "the kernel's source is empty, or is not text");
  }
  if (!definition_.language.empty() && std::ranges::count(kLanguages, definition_.language) == 0) {
    fail(ErrorCode::invalid_argument,
         "language must be portable, opencl, cuda or expression, not {}",
         quote(definition_.language));
  }
  if (definition_.version < 1)
    fail(ErrorCode::invalid_argument, "version must be 1 or more, not {}", definition_.version);
  if (definition_.language != "expression") choose_entry_point();
  if (definition_.name.empty()) definition_.name = "expression";
  if (!is_identifier(definition_.name)) {
    fail(ErrorCode::invalid_argument,
         "{} cannot name a kernel: use up to 64 letters, digits and _, and start with no digit",
         quote(definition_.name));
  }
  if (!native_ && (signature_.outputs.size() != 1 || !definition_.threads.empty())) {
    fail(ErrorCode::invalid_argument,
         "an expression has one output, and takes no number of threads");
  }
  describe();
}

void UserKernel::choose_entry_point() {
  const std::vector<EntryPoint> entries = entry_points_in(definition_.source);
  if (entries.empty()) {
    if (definition_.language.empty() && definition_.source.find('{') == std::string::npos) {
      definition_.language = "expression";
      return;
    }
    fail(ErrorCode::invalid_argument,
         "the source has no function that begins with KERNEL, __kernel or __global__");
  }
  const auto named = std::ranges::find(entries, definition_.name, &EntryPoint::name);
  if (named == entries.end() && entries.size() > 1) {
    fail(ErrorCode::invalid_argument,
         "the source has {} kernels, so the name must be one of theirs", entries.size());
  }
  const EntryPoint& entry = named == entries.end() ? entries[0] : *named;
  if (definition_.language.empty()) definition_.language = entry.language;
  if (definition_.language != entry.language) {
    fail(ErrorCode::invalid_argument, "line {}: the kernel is in the language {}, not {}",
         entry.line, entry.language, definition_.language);
  }
  if (definition_.name.empty()) definition_.name = entry.name;
  native_.emplace(definition_, signature_, entry);
}

void UserKernel::describe() {
  operation_.name = definition_.name;
  operation_.version = definition_.version;
  operation_.summary = definition_.signature;
  for (const Declaration& input : signature_.inputs) {
    if (input.extents) {
      operation_.inputs.push_back(
          {input.name, &kArray, input.type_text, false, input.dtype, input.extents->size()});
    } else {
      operation_.parameters.push_back(parameter_for(input));
    }
    operation_.example.emplace_back(
        input.name, input.extents ? "@" + input.name + ".npy" : input.default_text.value_or("1"));
  }
  for (const Declaration& output : signature_.outputs) {
    operation_.outputs.push_back(
        {.name = output.name,
         .kind = Output::Kind::value,
         .help = output.type_text,
         .dtype = output.dtype,
         .layout = {{output.dtype, output.extents ? output.extents->size() : 0}}});
  }
  operation_.body = [this](const Values& arguments, Job& job) { return run(arguments, job); };
}

Expr UserKernel::expression_of(const Values& arguments) const {
  const Sizes sizes = signature_.sizes_of(arguments);
  NamedArrays names(sizes.begin(), sizes.end());
  for (const auto& [name, value] : arguments) {
    const auto* array = std::get_if<Array>(&value);
    names.insert_or_assign(name, array != nullptr ? Expr(*array) : number_of(value));
  }
  const Declaration& output = signature_.outputs[0];
  const Expr value = lazy::parse(definition_.source, names);
  if (value.shape() != output.shape(sizes)) {
    fail(ErrorCode::bad_input,
         "{} is {}, so its shape must be {} here, but the expression gives {}", output.name,
         output.type_text, to_text(output.shape(sizes)), to_text(value.shape()));
  }
  return value.astype(output.dtype);
}

void UserKernel::check(Job& job) const {
  if (native_) return native_->compile(job);
  // What is refused in the same words at two sizes does not depend on the size.
  const lazy::JobContext context(job);
  std::string earlier;
  for (const std::size_t size : {std::size_t{4}, std::size_t{6}}) {
    try {
      std::ignore = expression_of(synthetic_arguments(signature_, size));
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::too_large &&
          std::exchange(earlier, error.what()) == error.what())
        throw;
    }
  }
}

Values UserKernel::run(const Values& arguments, Job& job) const {
  for (const Parameter& parameter : operation_.parameters) {
    if (!std::holds_alternative<std::monostate>(arguments.at(parameter.name))) continue;
    fail(ErrorCode::invalid_argument, "{} needs its parameter {}", operation_.name,
         quote(parameter.name));
  }
  if (native_) return native_->run(arguments, job);
  const lazy::JobContext context(job);
  return {{signature_.outputs[0].name, expression_of(arguments).eval()}};
}

Kernel::Kernel(KernelDefinition definition)
    : kernel_(std::make_shared<const UserKernel>(std::move(definition))) {}

const KernelDefinition& Kernel::definition() const {
  return kernel_->definition();
}

KernelResult Kernel::operator()(const NamedArrays& arguments, const RunOptions& options) const {
  const Operation& operation = kernel_->operation();
  Job job(options);
  const lazy::JobContext context(job);
  Values values;
  for (const auto& [name, argument] : arguments) {
    if (operation.find_input(name) != nullptr) {
      values[name] = argument.eval();
    } else if (operation.parameter(name).kind == Parameter::Kind::flag) {
      values[name] = argument.item<bool>();
    } else {
      values[name] = argument.item<double>();
    }
  }
  KernelResult result;
  for (auto& [name, value] : operation.run(values, job))
    result.outputs[name] = std::get<Array>(value);
  static_cast<Result&>(result) = job.result();
  return result;
}

}  // namespace inspan
