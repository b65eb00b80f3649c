#include <gtest/gtest.h>

#include <random>

#include "array/plan/context.h"
#include "array/text/function_registry.h"
#include "array/text/parser.h"
#include "core/text.h"
#include "inspan/error.h"

namespace inspan {
namespace {

/// Mostly well-formed text, so that it gets past the parser and into every function.
class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed) {}

  std::string text() {
    std::string whole = below(4) == 0 ? "t = " + expression(2) + "; " : "";
    whole += expression(3);
    for (std::size_t edits = below(3) == 0 ? 1 + below(3) : 0; edits > 0; --edits) {
      const std::size_t at = below(whole.size() + 1);
      const std::string junk = below(2) == 0 ? pick("( ) [ ] , : . = ' ; \n # - e _")
                                             : std::string(1, static_cast<char>(below(256)));
      whole.replace(at, below(3), junk);
    }
    return whole;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string pick(std::string_view words) {
    const std::vector<std::string_view> all = split(words, ' ');
    return std::string(all[below(all.size())]);
  }

  std::string list(int depth, std::size_t count) {
    std::vector<std::string> items(count);
    for (std::string& item : items) item = expression(depth - 1);
    return join(items, ", ");
  }

  std::string call(int depth) {
    const lazy::Function& function =
        lazy::function_registry()[below(lazy::function_registry().size())];
    std::vector<std::string> arguments;
    for (const auto& [name, fallback] : function.parameters) {
      if (!fallback.empty() && below(2) == 0) break;
      arguments.push_back(expression(arguments.empty() ? depth - 1 : static_cast<int>(below(2))));
    }
    return std::string(function.name) + "(" + join(arguments, ", ") + ")";
  }

  std::string expression(int depth) {
    switch (depth <= 0 ? below(3) : below(12)) {
      case 0:
        return pick("f i u m z s t f.T i[0] m[0]");
      case 1:
        return pick("0 1 2 3 -1 -2 0.5 f i True None (2,3) (1,) (0,2)");
      case 2:
        return pick(
            "0 1 nan -inf 1e300 9223372036854775807 (-9223372036854775807-1) 2**40 float32 uint8 "
            "bool 'wrap' 'min' 'right'");
      case 3:
      case 4:
        return "(" + expression(depth - 1) + " " +
               pick("+ - * / // % ** @ & | ^ << >> < == and or") + " " + expression(depth - 1) +
               ")";
      case 5:
        return expression(depth - 1) + "[" + pick(": ::-1 ... None 1: ...,None :,") +
               (below(2) == 0 ? "" : "," + expression(0)) + "]";
      case 6:
        return below(2) == 0 ? "[" + list(depth, below(4)) + "]"
                             : pick("- ~ +") + expression(depth - 1);
      default:
        return call(depth);
    }
  }

  std::mt19937 random_;
};

// INSPAN_FUZZ_ROUNDS makes it longer. It is worth most under the sanitizers.
TEST(ParserFuzz, AnyTextGivesAnArrayOrTheCallersError) {
  const Expr ramp = arange(-4, 5).reshape({3, 3});
  const std::map<std::string, Expr, std::less<>> arrays = {
      {"f", (ramp * 0.7).astype(DType::float32).eval()},
      {"i", ramp.astype(DType::int32)},
      {"u", arange(40).astype(DType::uint8).eval()},
      {"m", ramp > 0},
      {"z", zeros({0, 3})},
      {"s", Expr(2.5).astype(DType::float64)}};
  const unsigned rounds =
      parse_number<unsigned>(environment("INSPAN_FUZZ_ROUNDS").value_or("")).value_or(20000);
  unsigned computed = 0;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    const std::string text = Writer(seed).text();
    // Valid text may ask for hours of work, which is called off at its first report of progress.
    Job job({.devices = "cpu", .threads = 1, .on_progress = [](const Progress& progress) {
               if (progress.fraction < 1) throw Error(ErrorCode::cancelled, "too long");
             }});
    const lazy::JobContext context(job);
    try {
      const Expr result = lazy::parse(text, arrays);
      if (result.size() > 100000) continue;
      EXPECT_EQ(result.eval().shape(), result.shape()) << text;
      ++computed;
    } catch (const Error& error) {
      ASSERT_TRUE(is_callers_fault(error.code()) || error.code() == ErrorCode::cancelled)
          << text << ": " << error.what();
    } catch (const std::exception& error) {
      FAIL() << text << ": " << error.what();
    }
  }
  EXPECT_GT(computed, rounds / 5);
}

}  // namespace
}  // namespace inspan
