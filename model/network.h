// The shape of a model: its layers, head, labels and input. A Graph adds float weights to it and a
// Plan adds integers.
#ifndef YOLO_MODEL_NETWORK_H_
#define YOLO_MODEL_NETWORK_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "image/frame.h"

namespace yolo::model {

// Values of this and the next enums are stored in files.
enum class Op {
  kInput = 0,     // The frame. Always layer 0, and only that.
  kConv = 1,      // Dense, grouped or depthwise convolution.
  kAdd = 2,       // Sum of equally shaped inputs.
  kMaxPool = 3,   // Padding never wins.
  kUpsample = 4,  // Nearest neighbour, by `window.stride`.
  kConcat = 5,    // Along channels.
  kSlice = 6,     // `shape.channels` channels from `first_channel` on.
};

enum class Activation {
  kLinear = 0,
  kLeaky = 1,  // With `Layer::slope`; 0 makes it ReLU.
  kSilu = 2,
  kSigmoid = 3,
  kTanh = 4,
  kMish = 5,
  kHardSwish = 6,
};

// Curves take a table; the others come from the requantiser alone.
constexpr bool IsCurve(Activation activation) { return activation > Activation::kLeaky; }

struct Shape {
  int channels = 0;
  int height = 0;
  int width = 0;

  int pixels() const { return height * width; }
  int64_t size() const { return int64_t{channels} * pixels(); }
  bool operator==(const Shape&) const = default;
};

// A square window, padded alike along both axes.
struct Window {
  int size = 1;
  int stride = 1;
  int pad_before = 0;
  int pad_after = 0;

  int Positions(int length) const {
    const int room = length + pad_before + pad_after - size;
    return room < 0 ? 0 : room / stride + 1;
  }
  bool operator==(const Window&) const = default;
};

// A layer has one output, which is known by the layer's index.
struct Layer {
  std::string name;  // Unique in its network.
  Op op = Op::kInput;
  std::vector<int> inputs;  // Earlier layers.
  Shape shape;              // Of the output.
  Window window;
  int groups = 1;
  int first_channel = 0;
  Activation activation = Activation::kLinear;
  float slope = 0;
  // A 2x2 max-pool of stride 2 follows at once. Only for a dense convolution with stride 1, even
  // sides and no curve.
  bool pooled = false;

  // Whether the layer sums and requantises, rather than moving codes about.
  bool weighted() const { return op == Op::kConv || op == Op::kAdd; }
  bool operator==(const Layer&) const = default;
};

// In subpixels of the frame.
struct Anchor {
  int width = 0;
  int height = 0;

  bool operator==(const Anchor&) const = default;
};

// One grid of a Darknet [yolo] head. Per anchor its channels are x, y, width, height, objectness,
// then the classes.
struct HeadOutput {
  int layer = 0;
  std::vector<Anchor> anchors;
  int xy_scale = 1 << 16;  // Darknet's scale_x_y, as a fraction of hls::kOne.

  bool operator==(const HeadOutput&) const = default;
};

struct Head {
  std::vector<HeadOutput> outputs;
  int top_k = 8192;  // The most candidates that reach suppression.

  bool operator==(const Head&) const = default;
};

struct ChannelRef {
  int layer = 0;
  int channel = 0;
};

struct Network {
  image::FrameFormat input;
  float input_scale = 1;  // The real value of one step of a pixel's byte.
  std::vector<Layer> layers;
  Head head;
  std::vector<std::string> labels;  // UTF-8, one per class.

  const Shape& InputShape(const Layer& layer) const { return layers[layer.inputs[0]].shape; }
  // Weights in one output channel's sum; 0 for a layer without weights.
  int Terms(const Layer& layer) const;
  int64_t Weights(const Layer& layer) const { return int64_t{Terms(layer)} * layer.shape.channels; }
  bool IsDepthwise(const Layer& layer) const;
  // For a weighted layer: the channel that one weight of output `channel` multiplies.
  ChannelRef TermSource(const Layer& layer, int channel, int term) const;
  // For any other layer but the input: the channel whose codes end up in `channel`.
  ChannelRef MovedFrom(const Layer& layer, int channel) const;
  // Multiply-accumulates per image, counting convolutions only. One is two operations.
  int64_t Macs(const Layer& layer) const;
  int64_t Macs() const;
  bool operator==(const Network&) const = default;
};

// "conv", "depthwise", "maxpool" and so on.
std::string KindName(const Network& network, const Layer& layer);
std::string ActivationName(const Layer& layer);

// For each layer, the last one that reads it: itself if none does, and the number of layers if the
// head does.
std::vector<int> LastReaders(const Network& network);
// For each layer, how many inputs of other layers and of the head it is.
std::vector<int> ReaderCounts(const Network& network);

// The shape that `layer` gives to the outputs of `earlier`, or why it cannot follow them. Of
// `layer.shape` only the channels are read, and only where the inputs do not settle them.
absl::StatusOr<Shape> OutputShape(std::span<const Layer> earlier, const Layer& layer);

// Layer 0 of a network that takes `format`.
absl::StatusOr<Layer> InputLayer(const image::FrameFormat& format);

// Checks all that engines take for granted about shapes, indices and sizes.
absl::Status Validate(const Network& network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_NETWORK_H_
