#include "inspan/eval.h"
#include "array/plan/context.h"
#include "array/text/parser.h"
#include "array/text/tokens.h"
#include "core/fail.h"
#include "core/text.h"
#include "image/kinds.h"
#include "ops/catalog.h"
#include "ops/eval/samples.h"
#include "schema/description.h"

namespace inspan {
namespace {

EvalResult evaluate_text(const std::vector<Value>& inputs, const EvalParameters& parameters,
                         Job& job) {
  const auto* given = object_if<NamedArrays>(inputs[1]);
  const NamedArrays arrays = given != nullptr ? *given : NamedArrays();
  for (const auto& [name, array] : arrays) {
    if (lazy::is_name(name)) continue;
    fail(ErrorCode::invalid_argument,
         "{} cannot name an array: use letters, digits and _, and start with no digit",
         quote(name));
  }
  const lazy::JobContext context(job);
  const Expr expression = lazy::parse(std::get<std::string>(inputs[0]), arrays);

  EvalResult result;
  const std::vector<std::int64_t> extents(expression.shape().begin(), expression.shape().end());
  result.shape = Array::copy(extents, {extents.size()});
  result.dtype = name_of(expression.dtype());
  if (parameters.explain) {
    result.explanation = explain(expression, parameters.source);
  } else {
    job.announce(expression.dtype(), expression.shape());
    result.value = expression.eval();
  }
  return result;
}

class EvalDescription final : public Description<EvalParameters, EvalResult> {
 public:
  EvalDescription() : Description("eval", "Compute an expression of arrays", evaluate_text) {
    using P = EvalParameters;
    using R = EvalResult;
    using Kind = Output::Kind;
    input("expression", kText, "In NumPy's notation, such as 'sin(a) + 4 - 2 + b'");
    optional_input("arrays", kNamedArrays,
                   "Each under its name: a .npy file, an image or a number");

    flag("explain", &P::explain,
         "Say what would be fused and where it would run, instead of running it");
    choice("source", &P::source, {"opencl", "cuda", "none"},
           "The language of the kernels that are explained");

    output_unless(&R::explanation, &R::value, {"value", Kind::value, "The result"});
    output(&R::shape, {"shape", kArray, "Its extents"});
    output(&R::dtype, {"dtype", Kind::text, "Its element type"});
    output(&R::explanation, {.name = "explanation",
                             .kind = Kind::text,
                             .help = "With explain, in place of the value",
                             .may_be_absent = true});
    layout({"shape"}, DType::int64, 1);
    limits({"An expression has at most 100,000 bytes and 200 levels",
            "An array has at most 32 axes and 2^40 elements"});
    example({{"expression", "mean(sin(a) + 4)"}, {"a", "@values.npy"}});
    samples(eval_samples);
  }
};

}  // namespace

const Operation& eval_operation() {
  return described<EvalDescription>().operation();
}

EvalResult eval(std::string_view expression, const NamedArrays& arrays,
                const EvalParameters& parameters, const RunOptions& options) {
  return described<EvalDescription>().call({std::string(expression), Object(arrays)}, parameters,
                                           options);
}

}  // namespace inspan
