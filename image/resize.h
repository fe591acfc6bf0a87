#ifndef YOLO_IMAGE_RESIZE_H_
#define YOLO_IMAGE_RESIZE_H_

#include "image/bitmap.h"
#include "image/frame.h"

namespace yolo::image {

// Turns `bitmap` upright and scales it into a frame, bilinearly, rounding once. The work is in
// proportion to the frame, however large the bitmap. The format's sides must be at least 1.
Frame Resize(const Bitmap& bitmap, const FrameFormat& format,
             Pixels::allocator_type allocator = {});

}  // namespace yolo::image

#endif  // YOLO_IMAGE_RESIZE_H_
