#include "tests/device/random_plan.h"

#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "kernels/hls/head_limits.h"

namespace yolo::testing {
namespace {

using model::Layer;
using model::Op;

class Generator {
 public:
  Generator(int seed, Precision precision, const PlanSize& size)
      : bits_(seed), size_(size), limits_(LimitsOf(precision)), plan_{.precision = precision} {}

  model::Plan Make() && {
    model::Network& network = plan_.network;
    network.input = {Pick(1, size_.longest_side), Pick(1, size_.longest_side), OneIn(5) ? 1 : 3};
    Append(*model::InputLayer(network.input));
    while (std::ssize(network.layers) < size_.layers) TryAppend(AnyLayer());

    const int classes = Pick(1, 4);
    network.labels.assign(classes, "thing");
    TryAppend(
        {.op = Op::kConv, .inputs = {Last()}, .shape = {.channels = hls::kFirstClass + classes}});
    network.head.outputs = {{Last(), {{Pick(256, 4096), Pick(256, 4096)}}}};
    plan_.layers.back().logit_steps.assign(hls::kFirstClass + classes,
                                           (8 << 24) / (limits_.max_code - limits_.min_code));
    return std::move(plan_);
  }

 private:
  int64_t PickWide(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits_() % (high - low + 1));
  }
  int Pick(int low, int high) { return static_cast<int>(PickWide(low, high)); }
  bool OneIn(int count) { return Pick(1, count) == 1; }
  int PickOrEnd(int low, int high) { return OneIn(4) ? (OneIn(2) ? low : high) : Pick(low, high); }
  int Last() const { return static_cast<int>(plan_.layers.size()) - 1; }

  model::Window AnyWindow(int largest) {
    const int size = OneIn(2) ? 1 + 2 * Pick(0, 1) : Pick(1, largest);
    const int stride = OneIn(4) ? 2 : 1;
    if (OneIn(3)) return {size, stride, Pick(0, size - 1), Pick(0, size - 1)};
    return {size, stride, (size - 1) / 2, size / 2};
  }

  // It may not fit its inputs.
  Layer AnyLayer() {
    Layer layer{.inputs = {OneIn(4) ? Pick(0, Last()) : Last()}};
    const int channels = plan_.network.InputShape(layer).channels;
    layer.op = OneIn(3) ? Op::kConv : static_cast<Op>(Pick(1, static_cast<int>(Op::kSlice)));
    if (layer.op == Op::kConv) {
      layer.window = AnyWindow(7);
      layer.groups = OneIn(3) ? channels : OneIn(3) ? Pick(2, 4) : 1;
      layer.shape.channels =
          layer.groups == channels && !OneIn(4)
              ? channels
              : layer.groups * Pick(1, std::max(1, size_.most_channels / layer.groups));
      layer.pooled = OneIn(3);
    } else if (layer.op == Op::kAdd || layer.op == Op::kConcat) {
      for (int more = Pick(1, 2); more > 0; --more) layer.inputs.push_back(Pick(0, Last()));
    } else if (layer.op == Op::kMaxPool) {
      layer.window = AnyWindow(13);
    } else if (layer.op == Op::kUpsample) {
      layer.window.stride = OneIn(3) ? Pick(1, 3) : 2;
    } else if (layer.op == Op::kSlice) {
      layer.first_channel = Pick(0, channels - 1) & (OneIn(2) ? ~3 : ~0);
      layer.shape.channels = Pick(1, channels - layer.first_channel);
    }
    if (layer.weighted()) layer.activation = static_cast<model::Activation>(Pick(0, 2));
    return layer;
  }

  void TryAppend(Layer layer) {
    const auto shape = OutputShape(plan_.network.layers, layer);
    if (!shape.ok() || std::max(shape->width, shape->height) > 2 * size_.longest_side) return;
    layer.shape = *shape;
    layer.name = absl::StrCat("layer", plan_.layers.size());
    Append(layer);
  }

  void Append(const Layer& layer) {
    plan_.network.layers.push_back(layer);
    model::IntegerLayer& integers = plan_.layers.emplace_back();
    if (IsCurve(layer.activation)) integers.curve = AnyCurve();
    const int range = limits_.max_code - limits_.min_code;
    for (int c = 0; c < layer.shape.channels; ++c) {
      integers.zero_points.push_back(OneIn(4) ? PickOrEnd(limits_.min_code, limits_.max_code)
                                              : limits_.min_code + Pick(range / 4, range * 3 / 4));
      if (layer.weighted()) AppendChannel(layer, integers);
    }
  }

  Curve AnyCurve() {
    Curve curve{.segment_bits = Pick(0, 10)};
    const int reach = OneIn(3) ? 32767 : limits_.max_code;
    for (int i = 0; i < limits_.curve_segments; ++i) {
      curve.segments.push_back({static_cast<int16_t>(PickOrEnd(-32767, 32767)),
                                static_cast<int16_t>(PickOrEnd(-reach - 1, reach))});
    }
    return curve;
  }

  // Most channels get constants that spread their codes out, since a saturated output hides faults.
  // The others are taken to the limits that Validate allows.
  void AppendChannel(const Layer& layer, model::IntegerLayer& integers) {
    const int terms = plan_.network.Terms(layer);
    const int same_weight = OneIn(8) ? (OneIn(2) ? 1 : -1) * limits_.max_weight : 0;
    int64_t total = 0;
    int64_t magnitude = 0;
    for (int i = 0; i < terms; ++i) {
      const int weight =
          same_weight != 0 ? same_weight : PickOrEnd(-limits_.max_weight, limits_.max_weight);
      integers.weights.push_back(static_cast<int16_t>(weight));
      total += weight;
      magnitude += std::abs(weight);
    }
    const bool has_curve = IsCurve(layer.activation);
    const bool reads_pixels = layer.inputs[0] == 0;
    const double code_range = limits_.max_code - limits_.min_code;
    const double spread = (same_weight != 0 ? terms : std::sqrt(terms)) * limits_.max_weight *
                          (reads_pixels ? 255 / code_range : 1) / (has_curve ? 1 : 4);
    Requantizer channel{
        .bias = -total * (reads_pixels || limits_.min_code == 0 ? 128 : 0) + Pick(-99, 99),
        .shift = std::max(0, std::ilogb(spread)),
        .multiplier = Pick(16384, kMaxMultiplier),
        .curve_gain = has_curve ? PickOrEnd(0, kMaxMultiplier) : 0};
    if (OneIn(6)) {
      const int64_t room = model::BiasRoom(magnitude, limits_);
      channel.bias = OneIn(2) ? PickWide(-room, room) >> Pick(0, 30) : (OneIn(2) ? room : -room);
      channel.shift = PickOrEnd(0, kMaxShift);
      channel.multiplier = PickOrEnd(0, kMaxMultiplier) >> (OneIn(2) ? 0 : Pick(0, 12));
    }
    channel.negative_multiplier = layer.activation == model::Activation::kLeaky
                                      ? PickOrEnd(0, channel.multiplier)
                                      : channel.multiplier;
    integers.requantizers.push_back(channel);
  }

  std::mt19937_64 bits_;
  const PlanSize size_;
  const Limits limits_;
  model::Plan plan_;
};

}  // namespace

model::Plan RandomPlan(int seed, Precision precision, const PlanSize& size) {
  return Generator(seed, precision, size).Make();
}

image::Frame RandomFrame(int seed, const image::FrameFormat& format) {
  std::mt19937 bits(seed);
  image::Frame frame{.x = {3 * format.width, 0, format.width},
                     .y = {format.height, 0, format.height}};
  frame.pixels.resize(format.width * format.height * image::Frame::kBytesPerPixel);
  for (uint8_t& byte : frame.pixels) byte = seed % 4 == 0 ? bits() % 2 * 255 : bits();
  return frame;
}

}  // namespace yolo::testing
