// The detection head: from a network's raw output codes to final boxes. Integers only, with no
// allocation and no recursion, so that the CPU and a card can run this same code.
#ifndef YOLO_KERNELS_HLS_HEAD_H_
#define YOLO_KERNELS_HLS_HEAD_H_

#include <algorithm>
#include <cstdint>

#include "kernels/hls/boxes.h"
#include "kernels/hls/detection.h"
#include "kernels/hls/exponential.h"
#include "kernels/hls/head_limits.h"
#include "kernels/hls/top_k.h"

namespace yolo::hls {

// What one output channel's codes mean.
struct ChannelScale {
  int32_t zero_point;
  int32_t step;  // The logit of one code, as a fraction of 2^24.
};

struct Grid {
  int32_t width;
  int32_t height;
  int32_t first_channel;  // Channels are numbered on through all grids.
  int32_t xy_scale;       // Of kOne.
  int32_t anchors;
  int32_t anchor_width[kMaxAnchors];  // In subpixels.
  int32_t anchor_height[kMaxAnchors];
};

struct HeadSpec {
  int32_t frame_width;
  int32_t frame_height;
  int32_t classes;
  int32_t top_k;
  int32_t grids;
  Grid grid[kMaxGrids];
};

struct HeadResult {
  int32_t detections;
  bool top_k_reached;
};

// Codes: a callable `int32_t(int channel, int cell)` that hides the layout of the outputs.
template <typename Codes>
class Head {
 public:
  Head(const HeadSpec& spec, const ChannelScale* scales, const Codes& codes)
      : spec_(spec), scales_(scales), codes_(codes) {}

  // `candidates` and `detections` have room for spec.top_k each.
  HeadResult Run(const Options& options, Candidate* candidates, Detection* detections) const {
    TopK best(candidates, spec_.top_k);
    Collect(options, best);
    best.Finish();

    int kept = 0;
    while (kept < options.max_detections && !best.empty()) {
      const Candidate candidate = best.TakeBest();
      const Box box = Decode(candidate);
      bool wanted = Area(ToOriginal(box, options.x, options.y)) > 0;
      for (int i = 0; wanted && i < kept; ++i) {
        wanted = detections[i].class_id != candidate.class_id ||
                 !Overlap(detections[i].box, box, options.max_overlap);
      }
      if (wanted) detections[kept++] = {box, candidate.score, candidate.class_id};
    }
    for (int i = 0; i < kept; ++i) {
      detections[i].box = ToOriginal(detections[i].box, options.x, options.y);
    }
    return {kept, best.overflowed()};
  }

 private:
  int FirstChannel(const Grid& grid, int anchor) const {
    return grid.first_channel + anchor * (kFirstClass + spec_.classes);
  }

  int32_t Logit(int channel, int cell) const {
    const ChannelScale& scale = scales_[channel];
    const int64_t logit = (int64_t{codes_(channel, cell) - scale.zero_point} * scale.step) >> 8;
    return static_cast<int32_t>(std::min<int64_t>(std::max<int64_t>(logit, -kMaxLogit), kMaxLogit));
  }

  // A score is a product of two factors of at most one, so each must reach the threshold alone.
  void Collect(const Options& options, TopK& best) const {
    const int32_t least_logit = LeastLogitReaching(options.min_score);
    for (uint8_t g = 0; g < spec_.grids; ++g) {
      const Grid& grid = spec_.grid[g];
      for (uint8_t anchor = 0; anchor < grid.anchors; ++anchor) {
        const int first = FirstChannel(grid, anchor);
        for (int cell = 0; cell < grid.width * grid.height; ++cell) {
          const int32_t objectness_logit = Logit(first + kObjectness, cell);
          if (objectness_logit < least_logit) continue;
          const int64_t objectness = Sigmoid(objectness_logit);
          if (objectness < best.floor_score()) continue;
          for (uint16_t c = 0; c < spec_.classes; ++c) {
            const int32_t logit = Logit(first + kFirstClass + c, cell);
            if (logit < least_logit || ((options.excluded[c / 32] >> (c % 32)) & 1) != 0) continue;
            const auto score = static_cast<int32_t>(objectness * Sigmoid(logit) / kOne);
            if (score >= options.min_score) best.Offer({score, cell, g, anchor, c});
          }
        }
      }
    }
  }

  static int32_t Centre(int32_t logit, int index, int cells, int frame_length, int32_t scale) {
    const int64_t from_middle = (int64_t{Sigmoid(logit) - kOne / 2} * scale) >> 16;
    const int64_t position = int64_t{index} * kOne + kOne / 2 + from_middle;
    return static_cast<int32_t>(position * frame_length / (cells * (kOne / kSubpixels)));
  }

  static int32_t HalfSide(int32_t logit, int32_t anchor_side) {
    const int64_t ratio = Exp(logit) >> (kExpBits - 16);
    return static_cast<int32_t>(std::min<int64_t>((ratio * anchor_side) >> 17, kMaxBoxSide / 2));
  }

  // The candidate's box in the frame.
  Box Decode(const Candidate& candidate) const {
    const Grid& grid = spec_.grid[candidate.grid];
    const int first = FirstChannel(grid, candidate.anchor);
    const int cell = candidate.cell;
    const int32_t x = Centre(Logit(first + kCentreX, cell), cell % grid.width, grid.width,
                             spec_.frame_width, grid.xy_scale);
    const int32_t y = Centre(Logit(first + kCentreY, cell), cell / grid.width, grid.height,
                             spec_.frame_height, grid.xy_scale);
    const int32_t dx = HalfSide(Logit(first + kWidth, cell), grid.anchor_width[candidate.anchor]);
    const int32_t dy = HalfSide(Logit(first + kHeight, cell), grid.anchor_height[candidate.anchor]);
    return {x - dx, y - dy, x + dx, y + dy};
  }

  const HeadSpec& spec_;
  const ChannelScale* scales_;
  const Codes& codes_;
};

}  // namespace yolo::hls

#endif  // YOLO_KERNELS_HLS_HEAD_H_
