#ifndef YOLO_KERNELS_CORE_SHAPE_H_
#define YOLO_KERNELS_CORE_SHAPE_H_

#include "kernels/core/instructions.h"

namespace yolo::core {

// The parameters of the RTL. Each cycle the array multiplies one word of activations, for each of
// `lanes` pixels, by the weights of kPlaneChannels outputs.
struct CoreShape {
  int lanes;            // 3 to 16.
  int word_bytes;       // 8 or 16. It is also the width of each memory port.
  int activation_bits;  // The activation buffer holds 2^this words; at most 16.
  int weight_rows;      // A power of two from 512 to 4096, or 1.5 times one.
  bool ultra_ram;       // Those two buffers are URAM, not block RAM.

  constexpr int activation_words() const { return 1 << activation_bits; }
  constexpr int macs_per_cycle() const { return lanes * word_bytes * kPlaneChannels; }  // In int8.
  // The array's, and three for each requantiser.
  constexpr int dsps() const { return macs_per_cycle() / 2 + 3 * word_bytes; }
  constexpr int WordChannels(bool wide) const { return word_bytes / (wide ? 2 : 1); }
  constexpr int RowsOf(Target target) const {
    const int rows[] = {weight_rows, kChannelRows, kTapRows, kPadRows, kCurveRows};
    return rows[target];
  }

  uint32_t identity() const {
    uint32_t bits = 0;
    Encode(Identity{kCoreVersion, lanes, word_bytes, activation_bits, weight_rows / 256},
           reinterpret_cast<uint8_t*>(&bits));
    return bits;
  }

  bool operator==(const CoreShape&) const = default;
};

constexpr int WordsInRow(int64_t target) { return target <= kChannels ? kRowWords : 1; }

}  // namespace yolo::core

#endif  // YOLO_KERNELS_CORE_SHAPE_H_
