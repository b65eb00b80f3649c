#include "draw/text.h"

#include <array>
#include <cctype>

namespace inspan {
namespace {

constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyz.,:-+%()/";

// Seven rows from the top, each a digit of base 32 whose five bits are the pixels from the left.
constexpr std::array<std::string_view, kLetters.size()> kShapes = {
    "ehjlphe", "4c4444e", "eh1248v", "u11e11u", "26aiv22", "vgu11he", "68guhhe", "v124888",
    "ehhehhe", "ehhf12c", "ehhvhhh", "uhhuhhu", "ehggghe", "uhhhhhu", "vgguggv", "vgguggg",
    "ehgnhhf", "hhhvhhh", "e44444e", "72222ic", "hikokih", "ggggggv", "hrllhhh", "hpljhhh",
    "ehhhhhe", "uhhuggg", "ehhhlid", "uhhukih", "fgge11u", "v444444", "hhhhhhe", "hhhhha4",
    "hhhllrh", "hha4ahh", "hha4444", "v1248gv", "0000044", "0000448", "0440440", "000e000",
    "044v440", "op248j3", "2488842", "8422248", "11248gg"};

}  // namespace

void draw_text(Canvas& canvas, std::int32_t left, std::int32_t top, std::string_view text,
               Colour colour, std::int32_t dot) {
  for (const char letter : text) {
    const std::size_t known =
        kLetters.find(static_cast<char>(std::tolower(static_cast<unsigned char>(letter))));
    for (std::int32_t row = 0; known != std::string_view::npos && row < kLetterHeight; ++row) {
      const char digit = kShapes.at(known)[static_cast<std::size_t>(row)];
      const int bits = digit <= '9' ? digit - '0' : digit - 'a' + 10;
      for (std::int32_t column = 0; column < 5; ++column) {
        if ((bits >> (4 - column) & 1) == 0) continue;
        canvas.fill({left + column * dot, top + row * dot, dot, dot}, colour);
      }
    }
    left += kLetterWidth * dot;
  }
}

void draw_label(Canvas& canvas, const Box& box, std::string_view text, Colour colour, double dot) {
  const auto side = static_cast<std::int32_t>(std::lround(dot));
  const std::int32_t height = (kLetterHeight + 2) * side;
  const Box label{box.x, box.y >= height ? box.y - height : box.y + box.height,
                  (static_cast<std::int32_t>(text.size()) * kLetterWidth + 1) * side, height};
  canvas.fill(label, colour);
  draw_text(canvas, label.x + side, label.y + side, text, {0, 0, 0}, side);
}

}  // namespace inspan
