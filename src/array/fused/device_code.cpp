#include "array/fused/device_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "array/fused/dialect.h"
#include "core/elements.h"
#include "core/memory/lru_cache.h"
#include "core/system/per_process.h"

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

constexpr std::string_view kWide =
#include "array/fused/wide.cl.inc"
    ;

/// OpenCL promises room for 128 arguments, and the epilogues have up to 10 of their own.
constexpr std::size_t kMaxArguments = 118;

bool has_short_positions(const Kernel& kernel) {
  return element_count(kernel.space) >> 32 == 0;
}

bool folds_in_float64(const Kernel& kernel) {
  return (kernel.epilogue == Op::reduce || kernel.epilogue == Op::scan) &&
         total_type(kernel.folding.fold, kernel.result_type()) == DType::float64;
}

/// The function of wide.cl that does an instruction's work, if one does.
std::string_view wide_function(const Instruction& instruction) {
  const bool gives_wide = instruction.type == DType::float64;
  if (instruction.op == Op::add && gives_wide) return "wide_add";
  if (instruction.op == Op::divide && gives_wide) return "wide_divide";
  if (instruction.op != Op::cast) return {};
  if (gives_wide) return instruction.operand_type == DType::float32 ? "widened" : "";
  return instruction.type == DType::float32 && instruction.operand_type == DType::float64
             ? "narrowed"
             : "";
}

/// Whether it is part of a sum, and all that it does in float64 is in wide.cl.
bool only_sums_in_float64(const Kernel& kernel) {
  bool sums = folds_in_float64(kernel);
  if (sums ? kernel.folding.fold != Fold::sum
           : kernel.epilogue != Op::stored && kernel.output_type == DType::float64)
    return false;
  for (const Instruction& instruction : kernel.code) {
    const bool is_wide =
        instruction.type == DType::float64 || instruction.operand_type == DType::float64;
    if (is_wide && instruction.arity > 0 && wide_function(instruction).empty()) return false;
    sums = sums || (is_wide && wide_function(instruction) == "narrowed");
  }
  return sums;
}

/// The table has the space's extents, the scalars, the inputs, and then the loads.
struct TableLayout {
  static constexpr std::size_t kStepWords = 3;  // Stride, extent, shift.
  static constexpr std::size_t kInputWords =
      3;  // Length, whether it is given as a number, that number.

  explicit TableLayout(const Kernel& kernel)
      : scalars(kernel.space.size()),
        inputs(scalars + kernel.scalars.size()),
        loads(inputs + kInputWords * kernel.inputs.size()),
        load_words(1 + kStepWords * kernel.space.size()) {}

  std::size_t scalars;
  std::size_t inputs;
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
  explicit SourceWriter(const Kernel& kernel)
      : kernel_(kernel), table_(kernel), is_wide_(only_sums_in_float64(kernel)) {}

  DeviceCode write() {
    std::set<Op> helped;
    for (const Instruction& instruction : kernel_.code) {
      if (helped.insert(instruction.op).second) text_ += c_helper(instruction.op);
    }
    write_function("value_at", kernel_.result);
    line("#define VALUE_AT(at) value_at((Position)(at), PASSED)");
    if (kernel_.mask != kNoValue) {
      write_function("mask_at", kernel_.mask);
      line("#define MASK_AT(at) mask_at((Position)(at), PASSED)");
    }
    if (kernel_.epilogue == Op::stored) write_side_results();
    write_epilogue();

    // Only now are the words known.
    const std::string body = std::exchange(text_, is_wide_ ? std::string(kWide) : "");
    write_declarations();
    code_.source = text_ + body;
    return std::move(code_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Args>(args)...);
    text_ += '\n';
  }

  /// The name of a word of the table.
  std::string word(std::size_t index) {
    const auto [known, is_new] = word_numbers_.try_emplace(index, code_.words.size());
    if (is_new) code_.words.push_back(index);
    return fmt::format("t{}", known->second);
  }

  std::string input_word(std::size_t input, std::size_t which) {
    return word(table_.inputs + TableLayout::kInputWords * input + which);
  }

  void write_declarations() {
    // Devices divide 32-bit numbers several times as fast.
    line("typedef {} Position;", has_short_positions(kernel_) ? "u32" : "u64");
    line("typedef {} Value;", c_type(kernel_.result_type()));
    line("typedef {} Output;", c_type(kernel_.output_type));
    code_.has_words_in_buffer =
        code_.words.size() + kernel_.inputs.size() + 2 * kernel_.side_results.size() >
        kMaxArguments;
    std::vector<std::string> declared;
    std::vector<std::string> passed;
    const auto declare = [&](std::string_view type, std::string name) {
      declared.push_back(fmt::format("{} {}", type, name));
      passed.push_back(std::move(name));
    };
    if (code_.has_words_in_buffer) declare("GLOBAL const i64* ALONE", "table");
    for (std::size_t at = 0; at < code_.words.size(); ++at) {
      code_.has_words_in_buffer ? line("#define t{0} table[{0}]", at)
                                : declare("i64", fmt::format("t{}", at));
    }
    for (std::size_t at = 0; at < kernel_.inputs.size(); ++at) {
      declare(fmt::format("GLOBAL const {}* ALONE", c_type(kernel_.inputs[at].dtype)),
              fmt::format("in{}", at));
    }
    // Only the kernel says RESTRICT: Oclgrind 21.10 cannot run an inlined function that does.
    line("#define INPUTS(ALONE) {}\n#define PASSED {}", fmt::join(declared, ", "),
         fmt::join(passed, ", "));
  }

  /// All are computed before any is stored, so that the compiler finds what they have in common.
  void write_side_results() {
    std::string outputs;
    std::string values;
    std::string stores;
    for (std::size_t at = 0; at < kernel_.side_results.size(); ++at) {
      const std::string_view type = c_type(kernel_.type_of(kernel_.side_results[at]));
      write_function(fmt::format("side{}_at", at), kernel_.side_results[at]);
      outputs += fmt::format(" GLOBAL {}* RESTRICT side{}, i64 origin{},", type, at, at);
      values += fmt::format(" const {0} value{1} = side{1}_at((Position)(at), PASSED);", type, at);
      stores += fmt::format(" side{0}[(at) - origin{0}] = value{0};", at);
    }
    line("#define SIDE_OUTPUTS{}\n#define STORE_SIDES(at){}{}", outputs, values, stores);
  }

  void write_function(std::string_view name, Value result) {
    const auto last = static_cast<std::size_t>(result);
    line("\nFUNCTION {} {}(Position at, INPUTS()) {{", c_type(kernel_.code[last].type), name);
    const auto is_dense = [&](const Load& load) { return load.access.is_dense(kernel_.space); };
    if (kernel_.space.size() > 1 || !std::ranges::all_of(kernel_.loads, is_dense)) {
      line("  Position rest = at;");
      for (std::size_t axis = kernel_.space.size(); axis-- > 1;) {
        line("  const i64 i{0} = rest % (Position){1};\n  rest /= (Position){1};", axis,
             word(axis));
      }
      line("  const i64 i0 = rest;");
    }
    for (std::size_t value = 0; value <= last; ++value) write_instruction(value);
    line("  return v{};\n}}", last);
  }

  std::string index_of(std::size_t load) {
    const Access& access = kernel_.loads[load].access;
    const std::size_t first = table_.loads + load * table_.load_words;
    std::string index = word(first);
    if (access.is_uniform()) return index;
    if (access.is_dense(kernel_.space)) return index + " + (i64)at";
    for (std::size_t axis = 0; axis < access.steps.size(); ++axis) {
      const Step& step = access.steps[axis];
      const std::size_t words = first + 1 + axis * TableLayout::kStepWords;
      if (step.stride == 0) continue;

      std::string place = fmt::format("i{}", axis);
      if (step.extent != 0) {
        const std::string moved = fmt::format("i{} + {}", axis, word(words + 2));
        place = step.wraps ? fmt::format("({0} - ({0} < {1} ? 0 : {1}))", moved, word(words + 1))
                           : fmt::format("({0} < 0 ? 0 : ({0} < {1} ? {0} : {1} - 1))", moved,
                                         word(words + 1));
      }
      index += fmt::format(" + {} * {}", place, word(words));
    }
    return index;
  }

  std::string load_of(std::size_t load) {
    const std::size_t input = kernel_.loads[load].input;
    std::string element = fmt::format("in{}[{}]", input, index_of(load));
    if (!kernel_.inputs[input].is_one_number) return element;
    const std::string is_given = input_word(input, 1);
    return fmt::format("{} ? {}{}) : {}", is_given, from_bits_opening(kernel_.inputs[input].dtype),
                       input_word(input, 2), element);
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
        expression = fmt::format("{}{})", from_bits_opening(instruction.type),
                                 word(table_.scalars + source));
        break;
      case Op::iota:
        expression = index_of(source);
        break;
      case Op::load:
      case Op::element:
        expression = load_of(source);
        break;
      case Op::gather:
        expression = fmt::format("in{0}[(u64){1} < (u64){2} ? {1} : {2} - 1]", source, operands[0],
                                 input_word(source, 0));
        break;
      case Op::search_left:
      case Op::search_right:
        write_search(value, operands[0]);
        return;
      default:
        if (const std::string_view function = is_wide_ ? wide_function(instruction) : "";
            !function.empty()) {
          expression = fmt::format("{}({})", function,
                                   fmt::join(std::span(operands).first(instruction.arity), ", "));
          break;
        }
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
    line("  for (i64 left = {}; left > 0;) {{", input_word(instruction.source, 0));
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
      const bool is_wide = is_wide_ && total == DType::float64;
      text_ += is_wide ? "typedef double Total;\n#define fold wide_add\n" : c_fold(fold, total);
      line("#define IDENTITY {}", identity);
      line("#define AS_TOTAL{}", is_wide && kernel_.result_type() == DType::float32
                                     ? " widened"
                                     : "(value) (Total)(value)");
      line("#define AS_OUTPUT{}", is_wide && kernel_.output_type == DType::float32
                                      ? " narrowed"
                                      : "(total) (Output)(total)");
    }
    if (kernel_.epilogue == Op::scan) {
      line("#define JOINED(item, total) {}\n",
           kernel_.has_totals() ? "fold(TOTALS[item], total)" : "total");
      return;
    }
    if (!folding.finds_index()) {
      line("#define TOTAL_OF(value, index) AS_TOTAL(value)");
      const char* mean =
          is_wide_ ? "wide_divide(total, wide_of_count(divisor))" : "total / (Total)divisor";
      line("#define WRITE(item, total) output[(item) - origin] = AS_OUTPUT({})",
           folding.divisor != 0 ? mean : "total");
    }
    line("#define LANES {}\n", folding.lanes);
  }

  const Kernel& kernel_;
  TableLayout table_;
  bool is_wide_;
  std::string text_;
  std::map<std::size_t, std::size_t> word_numbers_;
  DeviceCode code_;
};

/// All that SourceWriter reads of a kernel.
std::string structure_of(const Kernel& kernel) {
  std::string key;
  key.reserve(sizeof(Instruction) * kernel.code.size() + 256);
  const auto add = [&](auto... numbers) {
    const std::array words = {static_cast<std::int32_t>(numbers)...};
    key.append(reinterpret_cast<const char*>(words.data()), sizeof words);
  };
  const ReduceSettings& folding = kernel.folding;
  add(kernel.code.size(), kernel.loads.size(), kernel.inputs.size(), kernel.scalars.size(),
      kernel.space.size(), has_short_positions(kernel), kernel.result, kernel.mask, kernel.epilogue,
      kernel.output_type, kernel.totals);
  if (kernel.epilogue != Op::stored)
    add(folding.fold, folding.tiles() == 1, folding.divisor != 0, folding.lanes);
  key.append(reinterpret_cast<const char*>(kernel.code.data()),
             sizeof(Instruction) * kernel.code.size());
  for (const Load& load : kernel.loads) {
    add(load.input, load.access.is_uniform(), load.access.is_dense(kernel.space));
    for (const Step& step : load.access.steps)
      key += static_cast<char>((step.stride != 0 ? 1 : 0) + (step.extent != 0 ? 2 : 0) +
                               (step.wraps ? 4 : 0));
  }
  for (const KernelInput& input : kernel.inputs) add(input.dtype, input.is_one_number);
  for (const Value side : kernel.side_results) add(side);
  return key;
}

}  // namespace

std::shared_ptr<const DeviceCode> device_code(const Kernel& kernel) {
  auto& recent = per_process<LruCache<const DeviceCode, 1024>>();
  const std::string key = structure_of(kernel);
  if (auto known = recent.find(key)) return known;
  auto code = std::make_shared<const DeviceCode>(SourceWriter(kernel).write());
  recent.keep(key, code);
  return code;
}

SmallVector<std::int64_t, 128> argument_table(const Kernel& kernel,
                                              std::span<const InputExtent> inputs) {
  SmallVector<std::int64_t, 128> table(kernel.space.begin(), kernel.space.end());
  table.insert(table.end(), kernel.scalars.begin(), kernel.scalars.end());
  for (const InputExtent& input : inputs)
    table.insert(table.end(), {input.length, input.number ? 1 : 0, input.number.value_or(0)});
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
  const bool uses = kernel.output_type == DType::float64 || folds_in_float64(kernel) ||
                    std::ranges::count(kernel.code, DType::float64, &Instruction::type) > 0;
  return uses && !only_sums_in_float64(kernel);
}

}  // namespace inspan::lazy
