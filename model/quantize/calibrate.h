// Measures what values a Graph's channels take on real images.
#ifndef YOLO_MODEL_QUANTIZE_CALIBRATE_H_
#define YOLO_MODEL_QUANTIZE_CALIBRATE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "image/frame.h"
#include "model/graph.h"
#include "system/worker_pool.h"

namespace yolo::model {

struct ChannelStatistics {
  double low = 0;   // At most 0, so that zero always has a code.
  double high = 0;  // At least 0.
  double mean = 0;
  // How far past `low` and `high` a further image can be expected to go, if it does.
  double low_tail = 0;
  double high_tail = 0;
};

// [layer][channel]
using Statistics = std::vector<std::vector<ChannelStatistics>>;

// Gives image `index`. It is called on several threads at once.
using FrameSource = absl::FunctionRef<absl::StatusOr<image::Frame>(int index)>;

// Runs `count` images, at least one. Memory does not grow with `count`, and the result does not
// depend on the size of `pool`. Stops at the first image that fails or gives a non-finite value.
absl::StatusOr<Statistics> Calibrate(const Graph& graph, int count, FrameSource source,
                                     WorkerPool& pool);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_CALIBRATE_H_
