// e^x and the logistic function, in integers.
#ifndef YOLO_KERNELS_HLS_EXPONENTIAL_H_
#define YOLO_KERNELS_HLS_EXPONENTIAL_H_

#include <cstdint>

#include "kernels/hls/detection.h"

namespace yolo {
namespace hls {

// Arguments are fractions of kOne, and at most this large in magnitude.
constexpr int32_t kMaxLogit = 16 * kOne;
// Exp's results are fractions of 2^kExpBits.
constexpr int kExpBits = 30;

// Within 4.5 parts in a million, plus one unit.
constexpr int64_t Exp(int32_t x) {
  constexpr int64_t kLog2E = 1549082005;     // Of 2^30.
  const int64_t power = (x * kLog2E) >> 26;  // Of 2, as a fraction of 2^20.
  const int64_t fraction = power & 0xFFFFF;
  // 2^fraction by a quartic that is exact at both ends, so the pieces join and Exp never falls.
  int64_t value = 14555373;
  value = 55869331 + ((value * fraction) >> 20);
  value = 259179548 + ((value * fraction) >> 20);
  value = 744137572 + ((value * fraction) >> 20);
  value = (int64_t{1} << kExpBits) + ((value * fraction) >> 20);
  const int whole = static_cast<int>(power >> 20);
  return whole >= 0 ? value << whole : value >> -whole;
}

// 1 / (1 + e^-x), as a fraction of kOne, within 0.6 of a unit. Never falls as x rises.
constexpr int32_t Sigmoid(int32_t x) {
  const int64_t divisor = (int64_t{1} << kExpBits) + Exp(-x);
  return static_cast<int32_t>(((int64_t{kOne} << kExpBits) + divisor / 2) / divisor);
}

// The least x whose Sigmoid reaches `score`, which is at most kOne. It lets a scan turn most
// values down by one comparison.
constexpr int32_t LeastLogitReaching(int32_t score) {
  int32_t low = -kMaxLogit;
  for (int32_t step = kMaxLogit; step > 0; step /= 2) {
    if (Sigmoid(low + step - 1) < score) low += step;
  }
  return low;
}

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_EXPONENTIAL_H_
