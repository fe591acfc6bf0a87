// One row of weights, as the array's multipliers take it. Each has 16 bits of the row, and serves a
// pair of outputs.
//
// In int8, multiplier j of a pair takes input j and both outputs' weights, a byte each. The lower
// byte's sign extension borrows from the upper one, which is stored with that already done.
// With wide codes, the first half of the multipliers serve one output and the second half the
// other.
#ifndef YOLO_KERNELS_CORE_WEIGHT_ROW_H_
#define YOLO_KERNELS_CORE_WEIGHT_ROW_H_

#include <array>

#include "kernels/core/shape.h"

namespace yolo::core {

// [input of the word][output]
using WeightRow = std::array<std::array<int16_t, kPlaneChannels>, 16>;

// Both take kRowWords words.
inline void PackWeights(const WeightRow& row, const CoreShape& shape, bool wide, uint8_t* bytes) {
  const int half = shape.word_bytes / 2;
  for (int j = 0; j < shape.word_bytes; ++j) {
    for (int out = 0; out < kPlaneChannels; out += 2, bytes += 2) {
      const auto bits = static_cast<int16_t>(wide ? row[j % half][out + j / half]
                                                  : row[j][out + 1] * 256 + row[j][out]);
      std::memcpy(bytes, &bits, sizeof(bits));
    }
  }
}

inline WeightRow UnpackWeights(const uint8_t* bytes, const CoreShape& shape, bool wide) {
  const int half = shape.word_bytes / 2;
  WeightRow row{};
  for (int j = 0; j < shape.word_bytes; ++j) {
    for (int out = 0; out < kPlaneChannels; out += 2, bytes += 2) {
      int16_t bits = 0;
      std::memcpy(&bits, bytes, sizeof(bits));
      if (wide) {
        row[j % half][out + j / half] = bits;
      } else {
        row[j][out] = static_cast<int16_t>((bits & 0x7F) - (bits & 0x80));
        row[j][out + 1] = static_cast<int16_t>((bits - row[j][out]) >> 8);
      }
    }
  }
  return row;
}

}  // namespace yolo::core

#endif  // YOLO_KERNELS_CORE_WEIGHT_ROW_H_
