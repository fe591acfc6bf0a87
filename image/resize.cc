#include "image/resize.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "image/color.h"
#include "image/sample.h"
#include "image/vectorized.h"

namespace yolo::image {
namespace {

constexpr int kChannels = Frame::kBytesPerPixel;

// The exact sum, which is at most 255 * kWholeWeight.
YOLO_VECTORIZED void BlendAcross(const uint8_t* __restrict first, const uint8_t* __restrict second,
                                 const uint16_t* __restrict weights, std::span<uint16_t> out) {
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = first[i] * kWholeWeight + (second[i] - first[i]) * weights[i];
  }
}

// Blends the high and low bytes apart, so that every sum fits a 16-bit lane. What the first shift
// drops cannot carry into the result.
YOLO_VECTORIZED void BlendDown(const uint16_t* __restrict first, const uint16_t* __restrict second,
                               uint16_t weight, std::span<uint8_t> out) {
  static_assert(kWeightBits == 8);
  const uint16_t rest = kWholeWeight - weight;
  for (size_t i = 0; i < out.size(); ++i) {
    const uint16_t high = (first[i] >> 8) * rest + (second[i] >> 8) * weight;
    const uint16_t low = (first[i] & 0xff) * rest + (second[i] & 0xff) * weight;
    out[i] = static_cast<uint16_t>(high + (low >> 8) + 128) >> 8;
  }
}

// A bitmap's lines at the frame's width, scaled by kWholeWeight, each made when first needed.
class ResizedLines {
 public:
  ResizedLines(const Bitmap& bitmap, const std::vector<Tap>& taps, const FrameFormat& format)
      : sampler_(bitmap),
        format_(format),
        positions_(2 * taps.size()),
        samples_(2 * taps.size()),
        weights_(kChannels * taps.size()) {
    for (size_t i = 0; i < taps.size(); ++i) {
      positions_[i] = taps[i].first;
      positions_[taps.size() + i] = taps[i].second;
      std::fill_n(&weights_[i * kChannels], kChannels, taps[i].weight);
    }
    for (Slot& slot : slots_) slot.values.resize(weights_.size());
  }

  // The result outlasts a call for a neighbouring line.
  const uint16_t* Get(int line) {
    Slot& slot = slots_[line % 2];
    if (slot.line != line) {
      slot.line = line;
      sampler_.Sample(line, positions_, samples_);
      if (format_.channels == 1) {
        RgbToLuma(samples_);
      } else if (format_.bgr) {
        BgrToRgb(samples_);
      }
      const auto* bytes = reinterpret_cast<const uint8_t*>(samples_.data());
      BlendAcross(bytes, bytes + weights_.size(), weights_.data(), slot.values);
    }
    return slot.values.data();
  }

 private:
  struct Slot {
    int line = -1;
    std::vector<uint16_t> values;
  };

  LineSampler sampler_;
  const FrameFormat& format_;
  std::vector<int> positions_;  // Every tap's first pixel, then every tap's second.
  std::vector<uint32_t> samples_;
  std::vector<uint16_t> weights_;  // One for each byte.
  std::array<Slot, 2> slots_;
};

}  // namespace

Frame Resize(const Bitmap& bitmap, const FrameFormat& format, Pixels::allocator_type allocator) {
  const auto [x, y] = Place(bitmap.upright_size(), format);
  const size_t bytes_per_row = format.width * kChannels;
  Frame frame{Pixels(bytes_per_row * format.height, allocator), x, y};

  const auto& [transposed, mirror_x, mirror_y] = bitmap.orientation;
  const std::vector<Tap> columns = BilinearTaps(x, format.width, bitmap.reduction, mirror_x);
  ResizedLines lines(bitmap, columns, format);
  size_t start = std::max(y.offset, 0) * bytes_per_row + std::max(x.offset, 0) * kChannels;
  size_t done = 0;
  const auto pad_up_to = [&](size_t end) {
    std::memset(frame.pixels.data() + done, format.pad_value, end - done);
  };
  for (const Tap& tap : BilinearTaps(y, format.height, bitmap.reduction, mirror_y)) {
    pad_up_to(start);
    BlendDown(lines.Get(tap.first), lines.Get(tap.second), tap.weight,
              std::span(frame.pixels).subspan(start, columns.size() * kChannels));
    done = start + columns.size() * kChannels;
    start += bytes_per_row;
  }
  pad_up_to(frame.pixels.size());
  return frame;
}

}  // namespace yolo::image
