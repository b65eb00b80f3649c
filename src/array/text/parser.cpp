#include "array/text/parser.h"

#include <algorithm>
#include <array>

#include "array/language/build.h"
#include "array/text/function_registry.h"
#include "array/text/tokens.h"
#include "array/text/words.h"
#include "core/text.h"
#include "core/text_decoder.h"

namespace inspan::lazy {
namespace {

using Kind = Token::Kind;
using Tuple = Argument::Tuple;

struct Operator {
  std::string_view spelling;
  int binding;  // Python's order: a higher one binds more tightly.
  std::string_view function;
};

constexpr int kNot = 3;
constexpr int kComparison = 4;
constexpr int kSign = 11;
constexpr int kPower = 12;
// clang-format off
constexpr Operator kInfix[] = {
    {"or", 1, "logical_or"}, {"and", 2, "logical_and"},
    {"==", kComparison, "equal"}, {"!=", kComparison, "not_equal"},
    {"<", kComparison, "less"}, {"<=", kComparison, "less_equal"},
    {">", kComparison, "greater"}, {">=", kComparison, "greater_equal"},
    {"|", 5, "bitwise_or"}, {"^", 6, "bitwise_xor"}, {"&", 7, "bitwise_and"},
    {"<<", 8, "left_shift"}, {">>", 8, "right_shift"}, {"+", 9, "add"}, {"-", 9, "subtract"},
    {"*", 10, "multiply"}, {"/", 10, "divide"}, {"//", 10, "floor_divide"}, {"%", 10, "remainder"},
    {"@", 10, "matmul"}, {"**", kPower, "power"},
};
constexpr Operator kPrefix[] = {
    {"not", kNot, "logical_not"}, {"-", kSign, "negative"}, {"+", kSign, "positive"}, {"~", kSign, "invert"},
};
// clang-format on
constexpr std::array<std::string_view, 5> kModules = {"np", "numpy", "inspan", "linalg", "fft"};
/// Tuples are copied, and `t = (t, t)` would double one at each step.
constexpr std::size_t kMaxTupleItems = kLongestExpression;

class Parser {
 public:
  Parser(std::string_view source, const std::map<std::string, Expr, std::less<>>& arrays)
      : source_(decoder_.decode(source)),
        tokens_(tokens_of(source_)),
        names_(arrays.begin(), arrays.end()) {}

  Expr program() {
    skip_separators();
    while (peek().kind == Kind::name && peek(1).spelling == "=") {
      const std::string name(take().spelling);
      take();
      names_[name] = expression();
      if (peek().kind != Kind::separator) unexpected("an operator, or a ; and then the result");
      skip_separators();
    }
    const Token first = peek();
    const Argument result = expression();
    skip_separators();
    if (peek().kind != Kind::end) unexpected("an operator");
    if (result.get<Tuple>() != nullptr && !first.spelling.starts_with('[')) {
      fail_at(source_, first.spelling, "this gives several results; choose one, as with [0]");
    }
    return located(first, [&] { return ArgumentReader(result, "the result").array(); });
  }

 private:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  const Token& take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }

  bool accept(std::string_view spelling) {
    if (peek().spelling != spelling) return false;
    take();
    return true;
  }

  void skip_separators() {
    while (peek().kind == Kind::separator) take();
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail_at(source_, peek().spelling,
            fmt::format("expected {}, but found {}", wanted,
                        peek().kind == Kind::end ? "the end" : quote(peek().spelling)));
  }

  /// Lays what `step` refuses at the token's door.
  template <class Step>
  std::invoke_result_t<Step> located(const Token& token, const Step& step) const {
    try {
      return step();
    } catch (const Error& error) {
      if (!is_callers_fault(error.code())) throw;
      fail_at(source_, token.spelling, error.what(), error.code());
    }
  }

  [[nodiscard]] const Operator* next_among(std::span<const Operator> operators) const {
    const auto found = std::ranges::find(operators, peek().spelling, &Operator::spelling);
    return found == operators.end() ? nullptr : &*found;
  }

  Argument operate(const Token& token, std::string_view function, Tuple operands) const {
    return located(token, [&] { return apply_operator(function, std::move(operands)); });
  }

  /// Takes the operators that bind at least this tightly. All recursion passes through here.
  Argument expression(int binding = 0) {
    if (++depth_ > kDeepestNesting) {
      fail_at(source_, peek().spelling,
              fmt::format("this is nested more than {} deep", kDeepestNesting),
              ErrorCode::too_large);
    }
    Argument left;
    if (const Operator* prefix = next_among(kPrefix)) {
      const Token& token = take();
      left = operate(token, prefix->function, {expression(prefix->binding)});
    } else {
      left = postfix(atom());
    }
    std::optional<Argument> compared;  // The b of a < b < c.
    for (const Operator* infix = next_among(kInfix); infix != nullptr && infix->binding >= binding;
         infix = next_among(kInfix)) {
      const Token& token = take();
      const Argument right = expression(infix->binding == kPower ? kSign : infix->binding + 1);
      if (infix->binding == kComparison && compared) {
        left = operate(token, "logical_and",
                       {left, operate(token, infix->function, {*compared, right})});
      } else {
        left = operate(token, infix->function, {left, right});
      }
      compared = infix->binding == kComparison ? std::optional(right) : std::nullopt;
    }
    --depth_;
    return left;
  }

  /// Calls `item` for each up to the closing bracket. True if there was a comma.
  template <class Item>
  bool list_until(std::string_view close, const Item& item) {
    bool has_comma = false;
    while (!accept(close)) {
      item();
      if (accept(",")) {
        has_comma = true;
      } else if (peek().spelling != close) {
        unexpected(fmt::format("an operator, a comma or '{}'", close));
      }
    }
    return has_comma;
  }

  Argument atom() {
    const Token& token = peek();
    if (token.kind == Kind::name) return named();
    if (token.kind == Kind::text)
      return std::string(take().spelling.substr(1, token.spelling.size() - 2));
    if (token.kind == Kind::number) {
      if (const auto number = number_from(take().spelling)) return *number;
      fail_at(
          source_, token.spelling,
          quote(token.spelling) +
              " is not a number that a float64 can hold, in decimal or as 0x and up to 16 digits");
    }
    if (!accept("(") && !accept("[")) unexpected("a number, a name or a bracket");
    Tuple items;
    const bool is_round = token.spelling == "(";
    const bool has_comma = list_until(is_round ? ")" : "]", [&] { items.push_back(expression()); });
    if (is_round && !has_comma && items.size() == 1) return std::move(items[0]);
    Argument tuple(std::move(items));
    count_items(token, tuple, 0);
    return tuple;
  }

  void count_items(const Token& token, const Argument& value, std::size_t depth) {
    const auto* items = value.get<Tuple>();
    if (items == nullptr) return;
    tuple_items_ += items->size();
    if (depth > kMaxAxes || tuple_items_ > kMaxAxes * kMaxTupleItems) {
      fail_at(source_, token.spelling, "the lists are too large or too deep", ErrorCode::too_large);
    }
    for (const Argument& item : *items) count_items(token, item, depth + 1);
  }

  Argument named() {
    bool is_in_module = false;
    while (peek(1).spelling == "." && peek(2).kind == Kind::name &&
           std::ranges::count(kModules, peek().spelling) > 0 && !names_.contains(peek().spelling)) {
      next_ += 2;
      is_in_module = true;
    }
    const Token& name = take();
    if (peek().spelling == "(") return call(name, {});
    if (const auto known = names_.find(name.spelling); known != names_.end() && !is_in_module) {
      count_items(name, known->second, 0);
      return known->second;
    }
    if (auto constant = constant_named(name.spelling)) return std::move(*constant);
    std::vector<std::string> known;
    for (const auto& [given, value] : names_) {
      if (known.size() < 20) known.push_back(given);
    }
    fail_at(source_, name.spelling,
            fmt::format("there is no array {}; {}", quote(name.spelling),
                        known.empty() ? "none was given" : "there are: " + join(known, ", ")));
  }

  /// `positional` has the array whose method this is, if any.
  Argument call(const Token& name, Tuple positional) {
    const bool is_method = !positional.empty();
    const std::optional<Argument> type = constant_named(name.spelling);
    const bool is_cast = type && type->get<std::string>() != nullptr;
    const Function* function = find_function(is_cast ? "astype" : name.spelling);
    if (function == nullptr)
      fail_at(source_, name.spelling, "there is no function " + quote(name.spelling));

    std::vector<std::pair<std::string_view, Argument>> keywords;
    take();
    list_until(")", [&] {
      if (peek().kind == Kind::name && peek(1).spelling == "=") {
        const std::string_view keyword = take().spelling;
        take();
        keywords.emplace_back(keyword, expression());
      } else if (keywords.empty()) {
        positional.push_back(expression());
      } else {
        unexpected("name=value, as before it");
      }
    });
    if (is_cast) positional.push_back(*type);
    if (is_method && positional.size() > 2 &&
        (name.spelling == "reshape" || name.spelling == "transpose")) {
      positional = {positional[0], Tuple(positional.begin() + 1, positional.end())};
    }
    return located(name,
                   [&] { return function->call(std::move(positional), std::move(keywords)); });
  }

  Argument postfix(Argument value) {
    while (true) {
      const Token& token = peek();
      if (accept("[")) {
        Tuple indices;
        list_until("]", [&] { indices.push_back(index()); });
        value = located(token, [&] { return subscript(value, std::move(indices)); });
      } else if (accept(".")) {
        if (peek().kind != Kind::name) unexpected("a name");
        const Token& name = take();
        value = peek().spelling == "(" ? call(name, {value}) : attribute(value, name);
      } else {
        return value;
      }
    }
  }

  [[nodiscard]] Argument attribute(const Argument& value, const Token& name) const {
    return located(name, [&] {
      auto found = attribute_of(ArgumentReader(value, "what stands before the dot"), name.spelling);
      if (!found)
        refuse("an array has T, real, imag, shape, size, ndim and dtype, but no {}",
               quote(name.spelling));
      return std::move(*found);
    });
  }

  Argument index() {
    if (accept("...")) return Ellipsis();
    const Token& first = peek();
    const auto bound = [&] {
      const std::string_view next = peek().spelling;
      return next == ":" || next == "," || next == "]" ? Argument() : expression();
    };
    Argument start = first.spelling == ":" ? Argument() : expression();
    if (!accept(":")) return start;
    const Argument stop = bound();
    const Argument step = accept(":") ? bound() : Argument();
    return located(first, [&] {
      return Slice{ArgumentReader(start, "a slice's start").axis(),
                   ArgumentReader(stop, "a slice's stop").axis(),
                   ArgumentReader(step, "a slice's step").axis().value_or(1)};
    });
  }

  static Argument subscript(const Argument& value, Tuple indices) {
    const auto* items = value.get<Tuple>();
    const Expr* only = indices.size() == 1 ? indices[0].get<Expr>() : nullptr;
    if (items == nullptr || only == nullptr || !only->node()->is_weak) {
      return find_function("getitem")->call({value, std::move(indices)});
    }
    const std::int64_t at = ArgumentReader(indices[0], "an index").integer();
    const auto count = static_cast<std::int64_t>(items->size());
    if (at < -count || at >= count)
      refuse("the index {} is out of range for a list of {}", at, count);
    return (*items)[static_cast<std::size_t>(at < 0 ? at + count : at)];
  }

  TextDecoder decoder_;
  std::string_view source_;
  std::vector<Token> tokens_;
  std::map<std::string, Argument, std::less<>> names_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  std::size_t tuple_items_ = 0;
};

}  // namespace

Expr parse(std::string_view source, const std::map<std::string, Expr, std::less<>>& arrays) {
  if (source.size() > kLongestExpression) {
    fail(ErrorCode::too_large, "the expression has {} bytes; the limit is {}", source.size(),
         kLongestExpression);
  }
  return Parser(source, arrays).program();
}

}  // namespace inspan::lazy
