// The boxes that suppression has let through, filed by class and place, so that a new box is
// compared only with those near it.
#ifndef YOLO_KERNELS_HLS_KEPT_BOXES_H_
#define YOLO_KERNELS_HLS_KEPT_BOXES_H_

#include <algorithm>
#include <cstdint>

#include "kernels/hls/boxes.h"
#include "kernels/hls/top_k.h"

namespace yolo {
namespace hls {

class KeptBoxes {
 public:
  // For the links of its lists it borrows `slots` from the last one down, one for each box. A TopK
  // frees them in that order, so it may share them as long as each box is taken out of it first.
  KeptBoxes(Detection* detections, Candidate* slots, int capacity, int32_t max_overlap)
      : detections_(detections), slots_(slots), capacity_(capacity), max_overlap_(max_overlap) {
    for (int32_t& first : lists_) first = kNone;
  }

  int size() const { return size_; }

  void Add(const Detection& detection) {
    const Box& box = detection.box;
    int32_t& first = lists_[ListOf(detection.class_id, TileOf(box.left), TileOf(box.top))];
    Next(size_) = first;
    first = size_;
    detections_[size_++] = detection;
  }

  // Whether one of the same class overlaps `box`, which is not empty, by more than max_overlap.
  bool Suppress(const Box& box, int class_id) const {
    const Tiles columns = TilesNear(box.left, box.right);
    const Tiles rows = TilesNear(box.top, box.bottom);
    if (max_overlap_ <= 0 || int64_t{columns.count} * rows.count >= size_) {
      for (int i = 0; i < size_; ++i) {
        if (Suppresses(i, box, class_id)) return true;
      }
      return false;
    }
    for (int y = rows.first; y < rows.first + rows.count; ++y) {
      for (int x = columns.first; x < columns.first + columns.count; ++x) {
        for (int i = lists_[ListOf(class_id, x, y)]; i != kNone; i = Next(i)) {
          if (Suppresses(i, box, class_id)) return true;
        }
      }
    }
    return false;
  }

 private:
  static constexpr int32_t kNone = -1;
  static constexpr int kTileBits = 12;  // 16 pixels.
  static constexpr int kListBits = 10;

  struct Tiles {
    int first;
    int count;
  };

  static int TileOf(int64_t coordinate) { return static_cast<int>(coordinate >> kTileBits); }

  // Tiles and classes that share a list only cost time.
  static int ListOf(uint32_t class_id, uint32_t x, uint32_t y) {
    return static_cast<int>((x + 41 * y + 619 * class_id) & ((1U << kListBits) - 1));
  }

  // Where a box can start and still suppress one from `start` to `end`. Two boxes' IoU is at most
  // that of their sides along an axis, so together they span less than either side over the IoU.
  Tiles TilesNear(int32_t start, int32_t end) const {
    const int64_t span = int64_t{end - start} * kOne / std::max(max_overlap_, int32_t{1});
    const int first = TileOf(std::max<int64_t>(end - span - 1, INT32_MIN));
    return {first, TileOf(end) - first + 1};
  }

  bool Suppresses(int i, const Box& box, int class_id) const {
    return detections_[i].class_id == class_id && Overlap(detections_[i].box, box, max_overlap_);
  }

  int32_t& Next(int i) const { return slots_[capacity_ - 1 - i].cell; }

  Detection* detections_;
  Candidate* slots_;
  int capacity_;
  int32_t max_overlap_;
  int size_ = 0;
  int32_t lists_[1 << kListBits];  // The latest box of each.
};

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_KEPT_BOXES_H_
