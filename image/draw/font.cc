#include "image/draw/font.h"

#include <freetype/freetype.h>
#include <utf8cpp/utf8.h>

namespace yolo::image {
namespace {

int ToPixels(FT_Pos sixty_fourths) { return static_cast<int>(sixty_fourths / 64); }

// Calls `visit` with each glyph and its distance from the start of the line. Returns the width.
template <typename Visit>
int LayOut(FT_Face face, std::string_view text, FT_Int32 load_flags, Visit visit) {
  int pen = 0;
  for (const char32_t character : utf8::utf8to32(utf8::replace_invalid(text))) {
    if (FT_Load_Char(face, character, load_flags | FT_LOAD_TARGET_LIGHT) != 0) continue;
    visit(*face->glyph, pen);
    pen += ToPixels(face->glyph->advance.x);
  }
  return pen;
}

}  // namespace

void Font::Close::operator()(FT_Library library) const { FT_Done_FreeType(library); }

absl::StatusOr<Font> Font::Load(int size_pixels) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) return absl::InternalError("FreeType cannot start");
  Font font;
  font.library_.reset(library);
  if (FT_New_Face(library, YOLO_FONT, 0, &font.face_) != 0 ||
      FT_Set_Pixel_Sizes(font.face_, 0, size_pixels) != 0) {
    return absl::FailedPreconditionError(
        YOLO_FONT ": cannot load the font for labels. Install the package fonts-dejavu-core.");
  }
  return font;
}

int Font::line_height() const {
  return ToPixels(face_->size->metrics.ascender - face_->size->metrics.descender);
}

int Font::Width(std::string_view text) {
  return LayOut(face_, text, FT_LOAD_DEFAULT, [](const FT_GlyphSlotRec&, int) {});
}

void Font::Draw(std::string_view text, int left, int top, Color color, Picture& picture) {
  const int baseline = top + ToPixels(face_->size->metrics.ascender);
  LayOut(face_, text, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP,
         [&](const FT_GlyphSlotRec& glyph, int pen) {
           const FT_Bitmap& coverage = glyph.bitmap;
           for (int row = 0; row < static_cast<int>(coverage.rows); ++row) {
             for (int column = 0; column < static_cast<int>(coverage.width); ++column) {
               const int x = left + pen + glyph.bitmap_left + column;
               const int y = baseline - glyph.bitmap_top + row;
               picture.Fill({x, y, x + 1, y + 1}, color,
                            coverage.buffer[row * coverage.pitch + column]);
             }
           }
         });
}

}  // namespace yolo::image
