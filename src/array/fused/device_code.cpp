#include "array/fused/device_code.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "array/fused/dialect.h"
#include "array/fused/indexing.h"
#include "array/fused/wide_sums.h"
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

/// OpenCL promises room for 128 arguments, and the epilogues have up to 12 of their own.
constexpr std::size_t kMaxArguments = 116;

/// How often a loop over the code is unrolled, to overlap its loads.
std::size_t unrolling_of(const Kernel& kernel) {
  return kernel.code.size() <= 4 ? 16 : (kernel.code.size() <= 48 ? 8 : 1);
}

/// What makes a value of the type from a table's i64, but for the closing bracket.
std::string from_bits_opening(DType type) {
  if (is_float(type) && is_basic(type))
    return size_of(type) == 4 ? "F32_OF_BITS((i32)" : "F64_OF_BITS(";
  return fmt::format("({})(", c_type(type));
}

std::string extreme_of(DType type, bool is_highest) {
  if (is_float(type))
    return fmt::format("F32_OF_BITS((i32){})", is_highest ? "0x7F800000" : "0xFF800000");
  if (!is_signed(type)) return is_highest ? fmt::format("({})-1", c_type(type)) : "0";
  return fmt::format("({})(((u64)1 << {}) - {})", c_type(type), 8 * size_of(type) - 1,
                     is_highest ? 1 : 0);
}

class SourceWriter {
 public:
  SourceWriter(const Kernel& kernel, const KernelForm& form)
      : kernel_(kernel),
        form_(form),
        indexing_(kernel, form),
        is_wide_(only_sums_in_float64(kernel)) {}

  DeviceCode write() {
    if (kernel_.epilogue == Op::stored) {
      write_results();
    } else {
      write_function("VALUE_AT", "value_at", kernel_.result);
      if (kernel_.mask != kNoValue) write_function("MASK_AT", "mask_at", kernel_.mask);
    }
    write_epilogue();

    // Only now are the words known.
    const std::string body = std::exchange(text_, std::string(kKernelHeading));
    if (is_wide_) text_ += kWide;
    std::set<std::string> defined;
    for (const Instruction& instruction : kernel_.code) {
      for (const std::string& helper :
           c_helpers(instruction.op, instruction.type, instruction.operand_type)) {
        if (defined.insert(helper).second) text_ += helper;
      }
    }
    const bool has_words_in_buffer =
        indexing_.words().size() + kernel_.inputs.size() + 2 * kernel_.side_results.size() >
        kMaxArguments;
    write_declarations(has_words_in_buffer);
    return {text_ + body, form_, indexing_.words(), has_words_in_buffer};
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Args>(args)...);
    text_ += '\n';
  }

  std::string input_word(std::size_t input, TableLayout::InputWord which) {
    return indexing_.word(indexing_.table().input(input, which));
  }

  void write_declarations(bool has_words_in_buffer) {
    line("typedef u{0} Position;\ntypedef i{0} Offset;", form_.is_short ? 32 : 64);
    line("typedef {} Value;", c_type(kernel_.result_type()));
    line("typedef {} Output;", c_type(kernel_.output_type));
    std::vector<std::string> declared;
    std::vector<std::string> passed;
    const auto declare = [&](std::string_view type, std::string name) {
      declared.push_back(fmt::format("{} {}", type, name));
      passed.push_back(std::move(name));
    };
    if (has_words_in_buffer) declare("GLOBAL const i64* ALONE", "table");
    for (std::size_t at = 0; at < indexing_.words().size(); ++at) {
      has_words_in_buffer ? line("#define t{0} table[{0}]", at)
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

  /// Defines the type of a pack of these, if it is new, and gives its name.
  std::string pack_type(DType type) {
    std::string name = fmt::format("Pack_{}", c_type(type));
    if (pack_types_.insert(name).second) line("typedef PACK_OF({}, PACK) {};", c_type(type), name);
    return name;
  }

  /// A map's function, which gives a pack of each result.
  void write_results() {
    line("#define PACK {}\n#define REPEATS {}", form_.pack, form_.repeats);
    std::vector<Value> results = {kernel_.result};
    results.insert(results.end(), kernel_.side_results.begin(), kernel_.side_results.end());
    std::string members;
    std::string outputs;
    std::string stores;
    for (std::size_t at = 0; at < results.size(); ++at) {
      const DType type = kernel_.type_of(results[at]);
      const std::string own = at == 0 ? "" : std::to_string(at);
      members += fmt::format(" {} pack{};", pack_type(type), at);
      const std::string address = fmt::format("output{0} + ((place) - (Position)origin{0})", own);
      // Mesa 22's compiler crashes on copying a struct of one byte.
      stores += form_.pack == 1 ? fmt::format(" *({}) = (all).pack{}.at[0];", address, at)
                                : fmt::format(" STORE_PACK({}, {}, (all).pack{});", pack_type(type),
                                              address, at);
      if (at > 0)
        outputs += fmt::format(" GLOBAL {0}* RESTRICT output{1}, i64 origin{1},", c_type(type), at);
    }
    std::string packs;
    for (std::size_t load = 0; load < kernel_.loads.size(); ++load) {
      if (!form_.loads[load].is_packed) continue;
      const std::size_t input = kernel_.loads[load].input;
      packs += fmt::format("  const {0} read{1} = LOAD_PACK({0}, in{2} + {3});\n",
                           pack_type(kernel_.inputs[input].dtype), load, input,
                           indexing_.pack_index_of(load));
    }
    line("typedef struct {{{} }} Results;", members);
    line("#define SIDE_OUTPUTS{}\n#define STORE_RESULTS(place, all){}", outputs, stores);
    text_ += indexing_.position_macro();
    line("\nFUNCTION void results_at(Position at, Results* results, INPUTS()) {{");
    text_ += indexing_.coordinates() + packs;
    line("  UNROLLED for (u32 k = 0; k < PACK; ++k) {{");
    for (std::size_t value = 0; value < kernel_.code.size(); ++value) write_instruction(value);
    for (std::size_t at = 0; at < results.size(); ++at)
      line("    results->pack{}.at[k] = v{};", at, results[at]);
    line("  }}\n}}");
  }

  void write_function(std::string_view macro, std::string_view name, Value result) {
    const auto last = static_cast<std::size_t>(result);
    line("\nFUNCTION {} {}(Position at, INPUTS()) {{", c_type(kernel_.code[last].type), name);
    text_ += indexing_.coordinates();
    for (std::size_t value = 0; value <= last; ++value) write_instruction(value);
    line("  return v{};\n}}\n#define {}(at) {}(at, PASSED)", last, macro, name);
  }

  std::string index_of(std::size_t load) {
    return indexing_.index_of(load, form_.pack > 1 ? "k" : "");
  }

  std::string load_of(std::size_t load) {
    const std::size_t input = kernel_.loads[load].input;
    const int nudge = form_.loads[load].steps.back().nudge;
    if (form_.loads[load].is_packed && nudge == 0) return fmt::format("read{}.at[k]", load);
    std::string element = fmt::format("in{}[{}]", input, index_of(load));
    if (form_.loads[load].is_packed)
      return fmt::format("k + {0} < PACK ? read{1}.at[(k + {0}) % PACK] : {2}", nudge, load,
                         element);
    if (!kernel_.inputs[input].is_one_number) return element;
    const std::string is_given = input_word(input, TableLayout::kIsGiven);
    return fmt::format("{} ? {}{}) : {}", is_given, from_bits_opening(kernel_.inputs[input].dtype),
                       input_word(input, TableLayout::kNumber), element);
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
                                 indexing_.word(indexing_.table().scalar(source)));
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
                                 input_word(source, TableLayout::kLength));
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
    line("{}const {} v{} = {};", kernel_.epilogue == Op::stored ? "    " : "  ",
         c_type(instruction.type), value, expression);
  }

  /// The CPU's probes, so that the two agree even on an array that is not sorted.
  void write_search(std::size_t value, std::string_view sought) {
    const Instruction& instruction = kernel_.code[value];
    const bool is_left = instruction.op == Op::search_left;
    line("  i64 v{} = 0;", value);
    line("  for (i64 left = {}; left > 0;) {{",
         input_word(instruction.source, TableLayout::kLength));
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
    if (kernel_.epilogue != Op::stored)
      line("#define UNROLLED_LOADS UNROLLED_BY({})", unrolling_of(kernel_));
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
      const char* index = kernel_.has_totals()
                              ? "(i64)TOTALS[2 * (top + (total).index * inner) + 1]"
                              : "(total).index";
      line("#define WRITE(item, total) {}",
           folding.tiles() == 1 ? fmt::format("output[(item) - origin] = {}", index)
                                : "output[2 * (item) - origin] = (total).value, "
                                  "output[2 * (item) + 1 - origin] = (Output)(total).index");
    } else {
      const bool is_wide = is_wide_ && total == DType::float64;
      text_ += is_wide ? "typedef double Total;\n#define fold wide_add\n" : c_fold(fold, total);
      line("#define IDENTITY (Total){}", identity);
      line("#define AS_TOTAL{}", is_wide && kernel_.result_type() == DType::float32
                                     ? " widened"
                                     : "(value) (Total)(value)");
      line("#define AS_OUTPUT{}", is_wide && kernel_.output_type == DType::float32
                                      ? " narrowed"
                                      : "(total) (Output)(total)");
    }
    if (kernel_.epilogue == Op::scan) {
      line("#define IS_NESTED {}\n", folding.lanes > 1 ? 1 : 0);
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
  const KernelForm& form_;
  Indexing indexing_;
  bool is_wide_;
  std::string text_;
  std::set<std::string> pack_types_;
};

/// All that SourceWriter reads of a kernel.
std::string structure_of(const Kernel& kernel, const KernelForm& form) {
  std::string key;
  key.reserve(sizeof(Instruction) * kernel.code.size() + 256);
  const auto add = [&](auto... numbers) {
    const std::array words = {static_cast<std::int32_t>(numbers)...};
    key.append(reinterpret_cast<const char*>(words.data()), sizeof words);
  };
  const ReduceSettings& folding = kernel.folding;
  add(kernel.code.size(), kernel.loads.size(), kernel.inputs.size(), kernel.scalars.size(),
      kernel.space.size(), form.is_short, form.pack, form.repeats,
      form.band_axis != KernelForm::kNoBand, kernel.result, kernel.mask, kernel.epilogue,
      kernel.output_type, kernel.totals);
  if (kernel.epilogue != Op::stored)
    add(folding.fold, folding.tiles() == 1, folding.divisor != 0, folding.lanes);
  key.append(reinterpret_cast<const char*>(kernel.code.data()),
             sizeof(Instruction) * kernel.code.size());
  for (std::size_t at = 0; at < kernel.loads.size(); ++at) {
    const LoadForm& load = form.loads[at];
    add(kernel.loads[at].input, load.follows_space, load.is_packed);
    key.append(reinterpret_cast<const char*>(load.steps.data()),
               sizeof(StepForm) * load.steps.size());
  }
  for (const KernelInput& input : kernel.inputs) add(input.dtype, input.is_one_number);
  for (const Value side : kernel.side_results) add(side);
  return key;
}

}  // namespace

std::shared_ptr<const DeviceCode> device_code(const Kernel& kernel) {
  auto& recent = per_process<LruCache<const DeviceCode, 1024>>();
  const KernelForm form(kernel);
  const std::string key = structure_of(kernel, form);
  if (auto known = recent.find(key)) return known;
  auto code = std::make_shared<const DeviceCode>(SourceWriter(kernel, form).write());
  recent.keep(key, code);
  return code;
}

}  // namespace inspan::lazy
