#include "image/draw/font.h"

#include <freetype/freetype.h>
#include <utf8cpp/utf8.h>

namespace yolo::image {
namespace {

int ToPixels(FT_Pos sixty_fourths) { return static_cast<int>(sixty_fourths / 64); }

std::u32string Characters(std::string_view text) {
  return utf8::utf8to32(utf8::replace_invalid(text));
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

const Font::Glyph& Font::GlyphOf(char32_t character) {
  constexpr FT_Int32 kFlags = FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT;
  const auto [entry, is_new] = glyphs_.try_emplace(character);
  Glyph& glyph = entry->second;
  if (!is_new || FT_Load_Char(face_, character, kFlags) != 0) return glyph;
  const FT_GlyphSlotRec& slot = *face_->glyph;
  const int width = static_cast<int>(slot.bitmap.width);
  const int rows = static_cast<int>(slot.bitmap.rows);
  glyph.advance = ToPixels(slot.advance.x);
  glyph.area = {slot.bitmap_left, -slot.bitmap_top, slot.bitmap_left + width,
                rows - slot.bitmap_top};
  for (int row = 0; row < rows; ++row) {
    const uint8_t* start = slot.bitmap.buffer + row * slot.bitmap.pitch;
    glyph.coverage.insert(glyph.coverage.end(), start, start + width);
  }
  return glyph;
}

int Font::Width(std::string_view text) {
  int width = 0;
  for (const char32_t character : Characters(text)) width += GlyphOf(character).advance;
  return width;
}

void Font::Draw(std::string_view text, int left, int top, Color color, Picture& picture) {
  const int baseline = top + ToPixels(face_->size->metrics.ascender);
  for (const char32_t character : Characters(text)) {
    const auto& [advance, area, coverage] = GlyphOf(character);
    picture.Blend(
        {left + area.left, baseline + area.top, left + area.right, baseline + area.bottom}, color,
        coverage.data());
    left += advance;
  }
}

}  // namespace yolo::image
