#include "draw/font.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_ADVANCES_H

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cmath>
#include <vector>

#include "core/fail.h"

// The font's file, whole: its table of names holds its licence.
asm(".pushsection .rodata\n"
    ".global inspan_font, inspan_font_end\n"
    ".hidden inspan_font, inspan_font_end\n"
    "inspan_font: .incbin \"" INSPAN_FONT_FILE
    "\"\n"
    "inspan_font_end:\n"
    ".popsection");
extern "C" const FT_Byte inspan_font[], inspan_font_end[];  // NOLINT(*-avoid-c-arrays)

namespace inspan {
namespace {

constexpr double kCapitalHeight = 0.73;  // Of the em.

void require_done(FT_Error error) {
  if (error != 0) fail(ErrorCode::internal, "FreeType failed with its error {}", error);
}

/// FreeType counts lengths in 64ths of a pixel, and factors in 65536ths.
FT_Pos in_64ths(double pixels) {
  return std::lround(64 * pixels);
}

}  // namespace

struct Font::Face {
  struct Letter {
    FT_UInt glyph;
    std::size_t first_byte;
    double start;  ///< In ems, as is the next.
    double end;
  };

  Face() { require_done(FT_Init_FreeType(&library)); }
  Face(const Face&) = delete;
  Face& operator=(const Face&) = delete;
  ~Face() { FT_Done_FreeType(library); }

  [[nodiscard]] std::vector<Letter> letters_of(std::string_view text) const {
    namespace utf = boost::locale::utf;
    std::vector<Letter> letters;
    double pen = 0;
    for (const auto* next = text.begin(); next != text.end();) {
      const auto first_byte = static_cast<std::size_t>(next - text.begin());
      const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
      const FT_UInt glyph = FT_Get_Char_Index(face, utf::is_valid_codepoint(code) ? code : 0xFFFD);
      FT_Vector kerning{};
      if (!letters.empty())
        FT_Get_Kerning(face, letters.back().glyph, glyph, FT_KERNING_UNSCALED, &kerning);
      FT_Fixed advance = 0;
      require_done(FT_Get_Advance(face, glyph, FT_LOAD_NO_SCALE, &advance));
      const double start = pen + static_cast<double>(kerning.x) / face->units_per_EM;
      pen = start + static_cast<double>(advance) / face->units_per_EM;
      letters.push_back({glyph, first_byte, start, pen});
    }
    return letters;
  }

  FT_Library library = nullptr;
  FT_Face face = nullptr;  // The library owns it.
};

Font::Font(double em) : em_(em) {
  auto own = std::make_shared<Face>();
  const auto bytes = reinterpret_cast<std::uintptr_t>(inspan_font_end) -
                     reinterpret_cast<std::uintptr_t>(inspan_font);
  require_done(
      FT_New_Memory_Face(own->library, inspan_font, static_cast<FT_Long>(bytes), 0, &own->face));
  // DejaVu asks for whole pixels to the em, so the size is left to the transform in `write`.
  require_done(FT_Set_Pixel_Sizes(own->face, 0, own->face->units_per_EM));
  face_ = std::move(own);
}

double Font::width_of(std::string_view text) const {
  return text.empty() ? 0 : em_ * face_->letters_of(text).back().end;
}

std::string Font::within(std::string_view text, double width) const {
  if (text.empty() || width_of(text) <= width) return std::string(text);
  const std::vector<Face::Letter> letters = face_->letters_of(text);
  const auto cut = std::ranges::find_if(
      letters, [&](const Face::Letter& letter) { return em_ * (letter.end + 1) > width; });
  return std::string(text.substr(0, cut->first_byte)) + "…";
}

void Font::write(Canvas& canvas, Point at, std::string_view text, Colour colour,
                 Placing placing) const {
  FT_Face face = face_->face;
  const double cosine = std::cos(placing.angle);
  const double sine = std::sin(placing.angle);
  const auto factor = [&](double share) {
    return std::lround(65536 * share * em_ / face->units_per_EM);
  };
  FT_Matrix turn{factor(cosine), factor(-sine), factor(sine), factor(cosine)};
  const double before = placing.anchor * width_of(text);
  const double drop = em_ * kCapitalHeight / 2;
  for (const Face::Letter& letter : face_->letters_of(text)) {
    const double along = em_ * letter.start - before;
    // From the top left corner of the first pixel. A level line stands on a pixel's edge.
    const double x = at.x + 0.5 + along * cosine + drop * sine;
    double y = at.y + 0.5 - along * sine + drop * cosine;
    if (placing.angle == 0) y = std::round(y);
    FT_Vector shift{in_64ths(x - std::floor(x)), -in_64ths(y - std::floor(y))};
    FT_Set_Transform(face, &turn, &shift);
    require_done(FT_Load_Glyph(face, letter.glyph, FT_LOAD_NO_HINTING | FT_LOAD_RENDER));
    const FT_Bitmap& bitmap = face->glyph->bitmap;
    const std::int32_t left = static_cast<std::int32_t>(std::floor(x)) + face->glyph->bitmap_left;
    const std::int32_t top = static_cast<std::int32_t>(std::floor(y)) - face->glyph->bitmap_top;
    for (int row = 0; row < static_cast<int>(bitmap.rows); ++row) {
      for (int column = 0; column < static_cast<int>(bitmap.width); ++column)
        canvas.blend(left + column, top + row, colour,
                     bitmap.buffer[row * bitmap.pitch + column] / 255.0);
    }
  }
}

void draw_label(Canvas& canvas, const Font& font, const Box& box, std::string_view text,
                Colour colour) {
  const std::int32_t height = nearest_pixel(1.25 * font.em());
  const std::int32_t width = nearest_pixel(font.width_of(text) + 0.5 * font.em());
  const Box label{std::max(0, std::min(box.x, canvas.size().width - width)),
                  box.y >= height ? box.y - height : box.y + box.height, width, height};
  canvas.fill(label, colour);
  font.write(canvas, centre_of(label), text, {0, 0, 0}, {.anchor = 0.5});
}

}  // namespace inspan
