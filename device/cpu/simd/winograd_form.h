// Winograd's minimal filtering, F(m x m, 3 x 3), scaled to whole numbers so that it is exact.
//
// For a square of inputs d and a filter g, kScale times the m x m sums is
//
//   kOutput (kFilter g kFilter' .* kInput d kInput') kOutput'
//
// Both factors fit 16 bits in int8, and for m = 2 in int12. Sums may wrap at 32 bits along the way.
#ifndef YOLO_DEVICE_CPU_SIMD_WINOGRAD_FORM_H_
#define YOLO_DEVICE_CPU_SIMD_WINOGRAD_FORM_H_

#include <cstdint>

namespace yolo::device::cpu {

template <int kOutputs>
struct WinogradForm;

// 4 products for each output instead of 9.
template <>
struct WinogradForm<2> {
  static constexpr int kInput[4][4] = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}};
  static constexpr int kFilter[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
  static constexpr int kOutput[2][4] = {{1, 1, 1, 0}, {0, 1, -1, -1}};
  // The scale is an odd number times 2^kScaleBits, so a true sum must fit the other bits.
  static constexpr int kScaleBits = 2;
  static constexpr uint32_t kOddInverse = 1;  // Modulo 2^32.
};

// 2.25 products for each output, and four times as many weights.
template <>
struct WinogradForm<4> {
  static constexpr int kInput[6][6] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0},
                                       {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0},
                                       {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
  // The last row would be too large, so a factor of 4 has moved to kOutput's last column.
  static constexpr int kFilter[6][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                        {1, 2, 4}, {1, -2, 4},   {0, 0, 6}};
  static constexpr int kOutput[4][6] = {
      {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 4}};
  static constexpr int kScaleBits = 6;
  static constexpr uint32_t kOddInverse = 0x38E38E39;  // Of 9.
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_WINOGRAD_FORM_H_
