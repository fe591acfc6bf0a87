#ifndef YOLO_DEVICE_CPU_PASSING_CELLS_H_
#define YOLO_DEVICE_CPU_PASSING_CELLS_H_

#include <algorithm>
#include <numeric>

#include "device/cpu/deferral.h"
#include "device/cpu/simd/kernel_set.h"

namespace yolo::device::cpu {

// The cells of a grid in which a gate reaches the threshold (see deferral.h). They are kept in an
// image's arena, as a running count for each anchor.
class PassingCells {
 public:
  PassingCells(const hls::HeadSpec& head, int grid, int64_t first_word)
      : grid_(grid),
        width_(head.grid[grid].width),
        cells_(width_ * head.grid[grid].height),
        anchors_(head.grid[grid].anchors),
        first_word_(first_word) {}

  int64_t end_word() const { return Counts(anchors_); }

  template <typename Codes>
  void Find(const model::HeadTables& head, const Codes& codes, int32_t min_score,
            Word* arena) const {
    const hls::Logits<Codes> logits(head.scales.data(), codes);
    const int32_t least_logit = hls::LeastLogitReaching(min_score);
    for (int anchor = 0; anchor < anchors_; ++anchor) {
      Word* const counts = arena + Counts(anchor);
      std::fill_n(counts, cells_ + 1, 0);
      const Range gates = GatesOf(head.spec, grid_, anchor);
      // Where many classes pass in each cell, it is quicker to count all cells in.
      int budget = cells_;
      for (int gate = gates.begin; gate < gates.end && budget >= 0; ++gate) {
        const int32_t least = logits.LeastCode(gate, least_logit);
        for (int cell = 0; (cell = codes.Find(gate, cell, cells_, least)) < cells_; --budget)
          counts[++cell] = 1;
      }
      if (budget < 0) std::fill_n(counts + 1, cells_, 1);
      std::partial_sum(counts, counts + cells_ + 1, counts);
    }
  }

  // True if one of `pixels` is within `reach` rows and columns of a cell where one of `anchors`
  // passes. It may also be true across the ends of rows.
  bool Near(const Word* arena, Range anchors, Range pixels, int reach) const {
    for (int anchor = anchors.begin; anchor < anchors.end; ++anchor) {
      const auto before = [&](int cell) {
        return arena[Counts(anchor) + std::clamp(cell, 0, cells_)];
      };
      for (int shift = -reach * width_; shift <= reach * width_; shift += width_) {
        if (before(pixels.begin + shift - reach) != before(pixels.end + shift + reach)) return true;
      }
    }
    return false;
  }

 private:
  int64_t Counts(int anchor) const { return first_word_ + int64_t{anchor} * (cells_ + 1); }

  int grid_;
  int width_;
  int cells_;
  int anchors_;
  int64_t first_word_;
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_PASSING_CELLS_H_
