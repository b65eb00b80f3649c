#include "array/fused/device_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "array/fused/dialect.h"
#include "core/elements.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kMap =
#include "array/fused/map.cl.inc"
    ;
constexpr std::string_view kReduce =
#include "array/fused/reduce.cl.inc"
    ;
constexpr std::string_view kBest =
#include "array/fused/best.cl.inc"
    ;
constexpr std::string_view kScan =
#include "array/fused/scan.cl.inc"
    ;
constexpr std::string_view kCount =
#include "array/fused/count.cl.inc"
    ;
constexpr std::string_view kCompact =
#include "array/fused/compact.cl.inc"
    ;

/// The table has the space's extents, the scalars, the inputs' lengths, and then the loads.
struct TableLayout {
  static constexpr std::size_t kStepWords = 3;  // Stride, extent, shift.

  explicit TableLayout(const Kernel& kernel)
      : scalars(kernel.space.size()),
        lengths(scalars + kernel.scalars.size()),
        loads(lengths + kernel.inputs.size()),
        load_words(1 + kStepWords * kernel.space.size()) {}

  std::size_t scalars;
  std::size_t lengths;
  std::size_t loads;
  std::size_t load_words;
};

/// What makes a value of the type from a table's i64, but for the closing bracket.
std::string from_bits_opening(DType type) {
  if (is_float(type)) return size_of(type) == 4 ? "F32_OF_BITS((i32)" : "F64_OF_BITS(";
  return fmt::format("({})(", c_type(type));
}

std::string extreme_of(DType type, bool is_highest) {
  if (is_float(type))
    return fmt::format("F32_OF_BITS((i32){})", is_highest ? "0x7F800000" : "0xFF800000");
  if (size_of(type) == 1) return is_highest ? "255" : "0";
  return fmt::format("({})(((u64)1 << {}) - {})", c_type(type), 8 * size_of(type) - 1,
                     is_highest ? 1 : 0);
}

class SourceWriter {
 public:
  explicit SourceWriter(const Kernel& kernel) : kernel_(kernel), table_(kernel) {}

  std::string write() {
    // Devices divide 32-bit numbers several times as fast.
    line("typedef {} Position;", element_count(kernel_.space) >> 32 == 0 ? "u32" : "u64");
    line("typedef {} Value;", c_type(kernel_.result_type()));
    line("typedef {} Output;", c_type(kernel_.output_type));
    std::string declared = "GLOBAL const i64* ALONE table";
    std::string passed = "table";
    for (std::size_t at = 0; at < kernel_.inputs.size(); ++at) {
      declared +=
          fmt::format(", GLOBAL const {}* ALONE in{}", c_type(kernel_.inputs[at].dtype), at);
      passed += fmt::format(", in{}", at);
    }
    // Only the kernel says RESTRICT: Oclgrind 21.10 cannot run an inlined function that does.
    line("#define INPUTS(ALONE) {}", declared);
    std::set<Op> helped;
    for (const Instruction& instruction : kernel_.code) {
      if (helped.insert(instruction.op).second) text_ += c_helper(instruction.op);
    }
    write_function("value_at", kernel_.result);
    line("#define VALUE_AT(at) value_at((Position)(at), {})", passed);
    if (kernel_.mask != kNoValue) {
      write_function("mask_at", kernel_.mask);
      line("#define MASK_AT(at) mask_at((Position)(at), {})", passed);
    }
    write_epilogue();
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Args>(args)...);
    text_ += '\n';
  }

  void write_function(std::string_view name, Value result) {
    const auto last = static_cast<std::size_t>(result);
    line("\nFUNCTION {} {}(Position at, INPUTS()) {{", c_type(kernel_.code[last].type), name);
    const auto is_dense = [&](const Load& load) { return load.access.is_dense(kernel_.space); };
    if (kernel_.space.size() > 1 || !std::ranges::all_of(kernel_.loads, is_dense)) {
      line("  Position rest = at;");
      for (std::size_t axis = kernel_.space.size(); axis-- > 1;) {
        line("  const i64 i{0} = rest % (Position)table[{0}];\n  rest /= (Position)table[{0}];",
             axis);
      }
      line("  const i64 i0 = rest;");
    }
    for (std::size_t value = 0; value <= last; ++value) write_instruction(value);
    line("  return v{};\n}}", last);
  }

  [[nodiscard]] std::string index_of(std::size_t load) const {
    const Access& access = kernel_.loads[load].access;
    const std::size_t first = table_.loads + load * table_.load_words;
    std::string index = fmt::format("table[{}]", first);
    if (access.is_uniform()) return index;
    if (access.is_dense(kernel_.space)) return index + " + (i64)at";
    for (std::size_t axis = 0; axis < access.steps.size(); ++axis) {
      const Step& step = access.steps[axis];
      const std::size_t words = first + 1 + axis * TableLayout::kStepWords;
      if (step.stride == 0) continue;
      const std::string moved = fmt::format("i{} + table[{}]", axis, words + 2);
      std::string place = fmt::format("i{}", axis);
      if (step.extent != 0) {
        place = step.wraps
                    ? fmt::format("({0} - ({0} < table[{1}] ? 0 : table[{1}]))", moved, words + 1)
                    : fmt::format("({0} < 0 ? 0 : ({0} < table[{1}] ? {0} : table[{1}] - 1))",
                                  moved, words + 1);
      }
      index += fmt::format(" + {} * table[{}]", place, words);
    }
    return index;
  }

  void write_instruction(std::size_t value) {
    const Instruction& instruction = kernel_.code[value];
    const std::size_t source = instruction.source;
    std::array<std::string, 3> operands;
    for (std::size_t at = 0; at < instruction.arity; ++at) {
      operands[at] = fmt::format("v{}", instruction.operands[at]);
    }
    std::string expression;
    switch (instruction.op) {
      case Op::constant:
        expression = fmt::format("{}table[{}])", from_bits_opening(instruction.type),
                                 table_.scalars + source);
        break;
      case Op::iota:
        expression = index_of(source);
        break;
      case Op::load:
      case Op::element:
        expression = fmt::format("in{}[{}]", kernel_.loads[source].input, index_of(source));
        break;
      case Op::gather:
        expression = fmt::format("in{0}[(u64){1} < (u64)table[{2}] ? {1} : table[{2}] - 1]", source,
                                 operands[0], table_.lengths + source);
        break;
      case Op::search_left:
      case Op::search_right:
        write_search(value, operands[0]);
        return;
      default:
        expression = c_expression(instruction.op, instruction.type, instruction.operand_type,
                                  operands[0], operands[1], operands[2]);
    }
    line("  const {} v{} = {};", c_type(instruction.type), value, expression);
  }

  /// The CPU's probes, so that the two agree even on an array that is not sorted.
  void write_search(std::size_t value, std::string_view sought) {
    const Instruction& instruction = kernel_.code[value];
    const bool is_left = instruction.op == Op::search_left;
    line("  i64 v{} = 0;", value);
    line("  for (i64 left = table[{}]; left > 0;) {{", table_.lengths + instruction.source);
    line("    const i64 jump = left > 1 ? left / 2 : 1;");
    line("    const {} entry = in{}[v{} + jump - 1];", c_type(instruction.operand_type),
         instruction.source, value);
    line("    if ({2}({0} < {1} || ({1} != {1} && {0} == {0}))) v{3} += jump;",
         is_left ? "entry" : sought, is_left ? sought : "entry", is_left ? "" : "!", value);
    line("    left -= jump;\n  }}");
  }

  void write_epilogue() {
    text_ += '\n';
    if (kernel_.has_totals()) line("#define TOTALS in{}", kernel_.totals);
    if (kernel_.epilogue == Op::reduce || kernel_.epilogue == Op::scan) write_fold();
    if (kernel_.epilogue == Op::stored) text_ += kMap;
    if (kernel_.epilogue == Op::reduce) text_ += kReduce;
    if (kernel_.epilogue == Op::scan) text_ += kScan;
    if (kernel_.epilogue == Op::count) text_ += kCount;
    if (kernel_.epilogue == Op::compact) text_ += kCompact;
  }

  void write_fold() {
    const ReduceSettings& folding = kernel_.folding;
    const Fold fold = folding.fold;
    const DType total = total_type(fold, kernel_.result_type());
    std::string identity = extreme_of(total, fold == Fold::min || fold == Fold::argmin);
    if (fold == Fold::sum || fold == Fold::prod) identity = fold == Fold::sum ? "0" : "1";
    if (folding.finds_index()) {
      line("#define BETTER {}\n{}", fold == Fold::argmin ? '<' : '>', kBest);
      line("#define IDENTITY total_of({}, (i64)1 << 62)\n#define TOTAL_OF total_of", identity);
      line("#define WRITE(item, total) {}",
           folding.tiles() == 1 ? "output[(item) - origin] = (total).index"
                                : "output[2 * (item) - origin] = (total).value, "
                                  "output[2 * (item) + 1 - origin] = (Output)(total).index");
    } else {
      line("{}#define IDENTITY {}", c_fold(fold, total), identity);
    }
    if (kernel_.epilogue == Op::scan) {
      line("#define JOINED(item, total) {}\n",
           kernel_.has_totals() ? "fold(TOTALS[item], total)" : "total");
      return;
    }
    if (!folding.finds_index()) {
      line("#define TOTAL_OF(value, index) (Total)(value)");
      line("#define WRITE(item, total) output[(item) - origin] = (Output)(total{})",
           folding.divisor != 0 ? " / (Total)divisor" : "");
    }
    line("#define LANES {}\n", folding.lanes);
  }

  const Kernel& kernel_;
  TableLayout table_;
  std::string text_;
};

}  // namespace

std::string device_source(const Kernel& kernel) {
  return SourceWriter(kernel).write();
}

std::vector<std::int64_t> argument_table(const Kernel& kernel,
                                         std::span<const InputExtent> inputs) {
  std::vector<std::int64_t> table(kernel.space.begin(), kernel.space.end());
  table.insert(table.end(), kernel.scalars.begin(), kernel.scalars.end());
  for (const InputExtent& input : inputs) table.push_back(input.length);
  for (const Load& load : kernel.loads) {
    table.push_back(load.access.base -
                    (load.input == Load::kIndexItself ? 0 : inputs[load.input].origin));
    for (const Step& step : load.access.steps) {
      table.insert(table.end(), {step.stride, step.extent, step.shift});
    }
  }
  return table;
}

bool needs_float64(const Kernel& kernel) {
  const bool folds = kernel.epilogue == Op::reduce || kernel.epilogue == Op::scan;
  return kernel.output_type == DType::float64 ||
         (folds && total_type(kernel.folding.fold, kernel.result_type()) == DType::float64) ||
         std::ranges::count(kernel.code, DType::float64, &Instruction::type) > 0;
}

}  // namespace inspan::lazy
