// A head's view of a network's raw outputs.
#ifndef YOLO_KERNELS_HLS_LOGITS_H_
#define YOLO_KERNELS_HLS_LOGITS_H_

#include <algorithm>
#include <cstdint>

#include "kernels/hls/exponential.h"
#include "kernels/hls/head_limits.h"

namespace yolo {
namespace hls {

// What one output channel's codes mean.
struct ChannelScale {
  int32_t zero_point;
  int32_t step;  // The logit of one code, as a fraction of 2^24.
};

struct Grid {
  int32_t width;
  int32_t height;
  int32_t first_channel;              // Channels are numbered on through all grids.
  int32_t xy_scale;                   // Of kOne.
  int32_t anchors;                    // A kind without anchors has one, as large as a cell.
  int32_t anchor_width[kMaxAnchors];  // In subpixels.
  int32_t anchor_height[kMaxAnchors];
};

struct HeadSpec {
  HeadKind kind;
  int32_t frame_width;
  int32_t frame_height;
  int32_t classes;
  int32_t top_k;
  int32_t grids;
  Grid grid[kMaxGrids];
};

// Codes hide the layout of the outputs behind two members:
//
//   int32_t At(int channel, int cell)
//   int Find(int channel, int cell, int end, int32_t least)  The first cell from `cell` on whose
//                                                            code is at least `least`, or `end`.
//
// This makes Codes of a callable that does what At does.
template <typename Read>
struct PlainCodes {
  int Find(int channel, int cell, int end, int32_t least) const {
    while (cell < end && At(channel, cell) < least) ++cell;
    return cell;
  }
  Read At;
};

template <typename Read>
PlainCodes<Read> CodesFrom(Read read) {
  return {read};
}

// Logits are fractions of kOne.
template <typename Codes>
class Logits {
 public:
  Logits(const ChannelScale* scales, const Codes& codes) : scales_(scales), codes_(codes) {}

  // Within 31 bits, so that any two can be subtracted.
  int32_t Wide(int channel, int cell) const {
    const ChannelScale& scale = scales_[channel];
    const int64_t logit = (int64_t{codes_.At(channel, cell) - scale.zero_point} * scale.step) >> 8;
    return Clamp(logit, (1 << 30) - 1);
  }
  // Within what Exp and Sigmoid take.
  int32_t At(int channel, int cell) const { return Clamp(Wide(channel, cell), kMaxLogit); }

  // The least code whose logit, as At gives it, is at least `logit`.
  int32_t LeastCode(int channel, int32_t logit) const {
    if (logit <= -kMaxLogit) return INT32_MIN;
    const ChannelScale& scale = scales_[channel];
    const int64_t wanted = int64_t{logit} * 256;
    return scale.zero_point +
           static_cast<int32_t>((wanted + (wanted > 0 ? scale.step - 1 : 0)) / scale.step);
  }
  int Find(int channel, int cell, int end, int32_t least_code) const {
    return codes_.Find(channel, cell, end, least_code);
  }

  // A softmax over `count` channels from `first` on.
  struct Softmax {
    // Of kOne.
    int32_t Share(int32_t logit) const { return static_cast<int32_t>(Mass(logit) * kOne / total); }
    int64_t Mass(int32_t logit) const { return Exp(Clamp(logit - largest, kMaxLogit)); }

    int32_t largest;
    int64_t total;
  };
  Softmax SoftmaxOver(int first, int count, int cell) const {
    Softmax softmax{INT32_MIN, 0};
    for (int c = first; c < first + count; ++c)
      softmax.largest = std::max(softmax.largest, Wide(c, cell));
    for (int c = first; c < first + count; ++c) softmax.total += softmax.Mass(Wide(c, cell));
    return softmax;
  }

 private:
  static int32_t Clamp(int64_t value, int32_t bound) {
    return static_cast<int32_t>(std::min<int64_t>(std::max<int64_t>(value, -bound), bound));
  }

  const ChannelScale* scales_;
  const Codes& codes_;
};

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_LOGITS_H_
