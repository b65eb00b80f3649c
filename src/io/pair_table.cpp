#include "io/pair_table.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "io/npy.h"

namespace inspan {
namespace {

/// The first three fields.
std::array<std::string_view, 3> fields_in(std::string_view line) {
  constexpr std::string_view kBetween = " \t,;|\"'";
  std::array<std::string_view, 3> fields;
  for (std::string_view& field : fields) {
    line.remove_prefix(std::min(line.find_first_not_of(kBetween), line.size()));
    field = line.substr(0, line.find_first_of(kBetween));
    line.remove_prefix(field.size());
  }
  return fields;
}

Array parse(std::string_view contents) {
  if (contents.starts_with(kNpyMagic)) return widened(decode_npy(contents));
  TextDecoder decoder;
  std::string_view text = decoder.decode(contents);
  std::vector<double> numbers;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const auto [first, second, more] = fields_in(line.substr(0, line.find("# ")));  // Not at #N/A.
    const std::optional<double> one = parse_number<double>(first);
    const std::optional<double> other = parse_number<double>(second);
    const bool is_heading = numbers.empty() && !one && !other && number <= 20;
    if (first.empty() || is_heading || line == "#" || line == "\x1A") continue;
    // A third number might as well be the pair's second, after a column that counts the rows.
    if (!one || !other || parse_number<double>(more)) {
      fail(ErrorCode::bad_input, "line {} should be two numbers: {}", number, quote(line));
    }
    numbers.insert(numbers.end(), {*one, *other});
  }
  if (numbers.empty()) fail(ErrorCode::bad_input, "it has no pairs");
  return Array::copy(numbers, {numbers.size() / 2, 2});
}

template <class Read>
Array named(std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

}  // namespace

Array load_pair_table(std::string_view contents, std::string_view name) {
  return named(name, [&] { return parse(contents); });
}

Array load_pair_table_file(const std::filesystem::path& file) {
  return named(quote(file.native()), [&] { return parse(read_file(file, 2048 * kMebibyte)); });
}

}  // namespace inspan
