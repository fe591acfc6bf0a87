// How alike two models' answers are, without labels to score them by.
#ifndef YOLO_TOOLS_MODEL_GATE_AGREEMENT_H_
#define YOLO_TOOLS_MODEL_GATE_AGREEMENT_H_

#include <span>

#include "kernels/hls/detection.h"

namespace yolo::tools {

// An object counts if either model gives it this score. Its match may score as low as kLeastScore.
constexpr int32_t kCountedScore = hls::kOne / 4;
constexpr int32_t kLeastScore = hls::kOne / 20;

struct Agreement {
  // Pairs one image's detections, each list best first, by class and overlap. A pair shares its
  // lower score times its IoU, out of its higher score. An object without a match shares nothing.
  void Add(std::span<const hls::Detection> exact, std::span<const hls::Detection> rounded);

  // From 0 to 1. With nothing to compare it is 1.
  double share() const { return total > 0 ? shared / total : 1; }

  double shared = 0;
  double total = 0;
  int objects = 0;  // That the exact model finds.
};

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_GATE_AGREEMENT_H_
