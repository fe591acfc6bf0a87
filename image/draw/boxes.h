#ifndef YOLO_IMAGE_DRAW_BOXES_H_
#define YOLO_IMAGE_DRAW_BOXES_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "image/draw/picture.h"

namespace yolo::image {

struct LabelledBox {
  Rectangle area;
  std::string caption;  // UTF-8.
  int class_id = 0;     // Decides the colour.
};

// Lines and text grow with the picture, so that they read alike once it is fitted to a screen.
// Earlier boxes lie on top of later ones, and all captions on top of all outlines.
absl::Status DrawBoxes(std::span<const LabelledBox> boxes, Picture& picture);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DRAW_BOXES_H_
