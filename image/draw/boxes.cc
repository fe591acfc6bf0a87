#include "image/draw/boxes.h"

#include <algorithm>

#include "image/draw/font.h"
#include "system/status.h"

namespace yolo::image {
namespace {

// All light enough to carry black text.
constexpr Color kPalette[] = {
    {255, 92, 92},   {64, 224, 120},  {80, 176, 255},  {255, 208, 48},
    {232, 120, 255}, {48, 228, 228},  {255, 152, 56},  {184, 240, 64},
    {255, 136, 192}, {168, 160, 255}, {216, 184, 136},
};
constexpr Color kBlack = {0, 0, 0};

Color ColorOf(const LabelledBox& box) {
  return kPalette[static_cast<unsigned>(box.class_id) % std::size(kPalette)];
}

void DrawOutline(const LabelledBox& box, int thickness, Picture& picture) {
  const auto [left, top, right, bottom] = box.area;
  const int inset = std::min({thickness, right - left, bottom - top});
  picture.Fill({left, top, right, top + inset}, ColorOf(box));
  picture.Fill({left, bottom - inset, right, bottom}, ColorOf(box));
  picture.Fill({left, top, left + inset, bottom}, ColorOf(box));
  picture.Fill({right - inset, top, right, bottom}, ColorOf(box));
}

// Above the box's left corner, moved as far as it takes to stay in the picture.
void DrawCaption(const LabelledBox& box, Font& font, Picture& picture) {
  const int height = font.line_height();
  const int margin = height / 5;
  const int width = font.Width(box.caption) + 2 * margin;
  const int left = std::max(std::min(box.area.left, picture.width - width), 0);
  const int top = std::max(box.area.top - height, 0);
  picture.Fill({left, top, left + width, top + height}, ColorOf(box));
  font.Draw(box.caption, left + margin, top, kBlack, picture);
}

}  // namespace

absl::Status DrawBoxes(std::span<const LabelledBox> boxes, Picture& picture) {
  const int text_pixels = std::max((picture.width + picture.height) / 90, 12);
  ASSIGN_OR_RETURN(Font font, Font::Load(text_pixels));
  std::for_each(boxes.rbegin(), boxes.rend(),
                [&](const LabelledBox& box) { DrawOutline(box, text_pixels / 6, picture); });
  std::for_each(boxes.rbegin(), boxes.rend(),
                [&](const LabelledBox& box) { DrawCaption(box, font, picture); });
  return absl::OkStatus();
}

}  // namespace yolo::image
