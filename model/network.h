// The shape of a model: its layers, head, labels and input. A Graph adds float weights to it and a
// Plan adds integers.
#ifndef YOLO_MODEL_NETWORK_H_
#define YOLO_MODEL_NETWORK_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "image/frame.h"
#include "kernels/hls/head_limits.h"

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
  // One output pixel, from all of the input. With a group for each channel it is a global average.
  kDense = 7,
  kSpaceToDepth = 8,  // Each 2x2 block becomes a pixel, as in ONNX.
  kReorg = 9,         // The same shapes, in Darknet's order. Its input is a weighted layer.
  kAttention = 10,    // Of queries, keys and values, with `groups` heads. Each pixel is a position.
};

enum class Activation {
  kLinear = 0,
  kLeaky = 1,  // With `Layer::slope`; 0 makes it ReLU.
  kSilu = 2,
  kSigmoid = 3,
  kTanh = 4,
  kMish = 5,
  kHardSwish = 6,
  kRelu6 = 7,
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
  float score_scale = 0;  // For attention: what multiplies its scores before the softmax.

  // Whether the layer sums and requantises, rather than moving codes about.
  bool weighted() const { return op == Op::kConv || op == Op::kAdd || op == Op::kDense; }
  bool operator==(const Layer&) const = default;
};

// In subpixels of the frame.
struct Anchor {
  // The sides must be small enough for an int.
  static Anchor InPixels(double width, double height);

  int width = 0;
  int height = 0;

  bool operator==(const Anchor&) const = default;
};

// One grid of a head. hls::FirstClass gives the order of its channels.
struct HeadOutput {
  std::vector<int> layers;  // Their channels are numbered on, as if they were concatenated.
  std::vector<Anchor> anchors;
  int xy_scale = 1 << 16;  // Darknet's scale_x_y, as a fraction of hls::kOne.

  bool operator==(const HeadOutput&) const = default;
};

struct Head {
  // Those of all outputs.
  std::vector<int> Layers() const;
  bool classifies() const { return kind == hls::HeadKind::kClassifier; }
  // The IoU above which boxes are dropped unless a request says otherwise, of hls::kOne. That is
  // 0.45, or 1 for a head that finds each object only once.
  int32_t DefaultOverlap() const { return kind == hls::HeadKind::kYolov10 ? hls::kOne : 29491; }

  hls::HeadKind kind = hls::HeadKind::kYolo;
  std::vector<HeadOutput> outputs;
  int top_k = 8192;  // The most candidates that reach suppression.

  bool operator==(const Head&) const = default;
};

struct ChannelRef {
  int layer = 0;
  int channel = 0;
};

// The network takes (byte - mean) / deviation for each channel of the frame.
struct Normalisation {
  std::array<float, 3> mean = {0, 0, 0};
  std::array<float, 3> deviation = {255, 255, 255};

  bool operator==(const Normalisation&) const = default;
};

struct Network {
  image::FrameFormat input;
  Normalisation normalisation;
  std::vector<Layer> layers;
  Head head;
  std::vector<std::string> labels;  // UTF-8, one per class.

  // Labels them "0", "1" and so on.
  void NumberClasses(int count);

  const Shape& InputShape(const Layer& layer) const { return layers[layer.inputs[0]].shape; }
  // Weights that one output channel has for each channel that it reads.
  int Taps(const Layer& layer) const;
  // Weights in one output channel's sum; 0 for a layer without weights.
  int Terms(const Layer& layer) const;
  int64_t Weights(const Layer& layer) const { return int64_t{Terms(layer)} * layer.shape.channels; }
  bool IsDepthwise(const Layer& layer) const;
  // For a weighted layer: the channel that one weight of output `channel` multiplies.
  ChannelRef TermSource(const Layer& layer, int channel, int term) const;
  // For any other layer but the input: a channel whose codes, and so whose scale, end up in
  // `channel`.
  ChannelRef MovedFrom(const Layer& layer, int channel) const;
  // Multiply-accumulates per image, of convolutions, dense layers and attention. One is two
  // operations.
  int64_t Macs(const Layer& layer) const;
  int64_t Macs() const;
  bool operator==(const Network&) const = default;
};

// A reorg mixes the codes of this many neighbouring channels, which must therefore share a scale.
constexpr int kReorgMixes = 4;

// For kSpaceToDepth and kReorg: the index in the input, of shape `in`, of output value `index`.
int64_t SourceIndex(Op op, const Shape& in, int64_t index);

// "conv", "depthwise", "maxpool" and so on.
std::string KindName(const Network& network, const Layer& layer);
std::string ActivationName(const Layer& layer);
// "yolo", "region", "yolov5" and so on.
std::string HeadName(hls::HeadKind kind);

// For each layer, the last one that reads it: itself if none does, and the number of layers if the
// head does.
std::vector<int> LastReaders(const Network& network);
// For each layer, how many inputs of other layers and of the head it is.
std::vector<int> ReaderCounts(const Network& network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_NETWORK_H_
