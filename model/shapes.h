// Which networks are well formed: the shapes that operators give, and the limits on them.
#ifndef YOLO_MODEL_SHAPES_H_
#define YOLO_MODEL_SHAPES_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "model/network.h"

namespace yolo::model {

constexpr int kMaxLayers = 4096;
constexpr int kMaxChannels = 32768;
constexpr int kMaxConvSize = 7;
constexpr int kMaxInputs = 16;  // Of one sum or concatenation.
// It keeps the float weights within the 2 GB that a stored message can hold.
constexpr int64_t kMaxWeights = int64_t{1} << 28;
// Over all layers. It keeps every offset into an engine's memory within 31 bits.
constexpr int64_t kMaxActivations = int64_t{1} << 29;

// For kConv and kMaxPool.
absl::Status CheckWindow(Op op, const Window& window);

// The shape that `layer` gives to the outputs of `earlier`, or why it cannot follow them. Of
// `layer.shape` only the channels are read, and only where the inputs do not settle them.
absl::StatusOr<Shape> OutputShape(std::span<const Layer> earlier, const Layer& layer);

// Layer 0 of a network that takes `format`.
absl::StatusOr<Layer> InputLayer(const image::FrameFormat& format);

absl::Status ValidateHead(const Network& network);

// Checks all that engines take for granted about shapes, indices and sizes.
absl::Status Validate(const Network& network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_SHAPES_H_
