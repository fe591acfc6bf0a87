#ifndef YOLO_IMAGE_DRAW_FONT_H_
#define YOLO_IMAGE_DRAW_FONT_H_

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "image/draw/picture.h"

struct FT_FaceRec_;
struct FT_LibraryRec_;

namespace yolo::image {

// DejaVu Sans at one size, for single lines of UTF-8 written left to right. A character that it
// lacks, or an invalid byte, is drawn as a placeholder. For one thread at a time.
class Font {
 public:
  static absl::StatusOr<Font> Load(int size_pixels);

  int line_height() const;
  int Width(std::string_view text);
  void Draw(std::string_view text, int left, int top, Color color, Picture& picture);

 private:
  struct Close {
    void operator()(FT_LibraryRec_* library) const;
  };

  struct Glyph {
    int advance = 0;
    Rectangle area;  // From the pen's place on the baseline.
    std::vector<uint8_t> coverage;
  };

  Font() = default;
  // Rendered when first needed.
  const Glyph& GlyphOf(char32_t character);

  std::unique_ptr<FT_LibraryRec_, Close> library_;
  FT_FaceRec_* face_ = nullptr;  // Owned by the library.
  std::unordered_map<char32_t, Glyph> glyphs_;
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DRAW_FONT_H_
