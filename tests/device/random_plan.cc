#include "tests/device/random_plan.h"

#include <cmath>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/attention.h"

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
    if (size_.family == Family::kLongFilters) network.input = {size_.longest_side, 2};
    Append(*model::InputLayer(network.input));
    while (std::ssize(network.layers) < size_.layers) TryAppend(AnyLayer());

    const auto kind = network.head.kind = static_cast<hls::HeadKind>(Pick(0, 6));
    if (size_.family == Family::kBranchingHead) return std::move(*this).WithBranchingHead();
    network.NumberClasses(Pick(1, 4));
    const int channels = hls::FirstClass(kind) + static_cast<int>(network.labels.size());
    TryAppend({.op = network.head.classifies() ? Op::kDense : Op::kConv,
               .inputs = {Widest()},
               .shape = {channels}});
    network.head.outputs = {{{Last()}}};
    if (hls::HasAnchors(kind))
      network.head.outputs[0].anchors = {{Pick(256, 4096), Pick(256, 4096)}};
    MakeLogits();
    return std::move(plan_);
  }

 private:
  void MakeLogits() {
    plan_.layers.back().logit_steps.assign(plan_.network.layers.back().shape.channels,
                                           (8 << 24) / (limits_.max_code - limits_.min_code));
  }

  model::Plan WithBranchingHead() && {
    model::Network& network = plan_.network;
    const auto kind = network.head.kind = static_cast<hls::HeadKind>(Pick(0, 5));
    network.NumberClasses(Pick(1, 12));
    int trunk = Widest();
    for (int grids = Pick(1, 3); grids > 0; --grids) {
      model::HeadOutput output;
      for (int n = hls::HasAnchors(kind) ? Pick(1, 3) : 0; n > 0; --n)
        output.anchors.push_back({Pick(256, 4096), Pick(256, 4096)});
      int left = (hls::FirstClass(kind) + static_cast<int>(network.labels.size())) *
                 std::max(1, static_cast<int>(output.anchors.size()));
      constexpr model::Window kResizings[] = {{}, {}, {}, {3, 2, 1, 1}, {3, 1, 2, 2}};
      const model::Window resizing = kResizings[Pick(0, 4)];
      while (left > 0) {
        const bool box = output.layers.empty() && OneIn(2);
        const int channels = box                                     ? hls::BoxChannels(kind)
                             : OneIn(2) || output.layers.size() == 2 ? left
                                                                     : Pick(1, left);
        AppendChain(trunk, resizing, channels);
        output.layers.push_back(Last());
        left -= channels;
      }
      network.head.outputs.push_back(output);
      TryAppend({.op = Op::kMaxPool, .inputs = {trunk}, .window = {2, 2, 0, 1}});
      trunk = Last();
    }
    return std::move(plan_);
  }

  // Convolutions that end in logits. They keep the size of the map, unless `resizing` does not.
  void AppendChain(int input, const model::Window& resizing, int channels) {
    int more = Pick(0, 3);
    for (const int resizes = resizing.size > 1 ? Pick(0, more) : -1; more >= 0;
         --more, input = Last()) {
      const int size = OneIn(2) ? 3 : Pick(1, 4);
      const int before = OneIn(4) ? Pick(0, size - 1) : size / 2;
      const int width = plan_.network.layers[input].shape.channels;
      const bool depthwise = more > 0 && OneIn(3);
      TryAppend(
          {.op = Op::kConv,
           .inputs = {input},
           .shape = {more == 0   ? channels
                     : depthwise ? width
                                 : Pick(12, 20)},
           .window = more == resizes ? resizing : model::Window{size, 1, before, size - 1 - before},
           .groups = depthwise ? width : 1});
    }
    MakeLogits();
  }

  int64_t PickWide(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits_() % (high - low + 1));
  }
  int Pick(int low, int high) { return static_cast<int>(PickWide(low, high)); }
  bool OneIn(int count) { return Pick(1, count) == 1; }
  int PickOrEnd(int low, int high) { return OneIn(4) ? (OneIn(2) ? low : high) : Pick(low, high); }
  int Last() const { return static_cast<int>(plan_.layers.size()) - 1; }

  // The last layer with more than one pixel, so that a dense layer does not end all maps.
  int Widest() const {
    int layer = Last();
    while (layer > 0 && plan_.network.layers[layer].shape.pixels() == 1) --layer;
    return layer;
  }

  model::Window AnyWindow(int largest) {
    const int size = OneIn(2) ? 1 + 2 * Pick(0, 1) : Pick(1, largest);
    const int stride = OneIn(4) ? 2 : 1;
    if (OneIn(3)) return {size, stride, Pick(0, size - 1), Pick(0, size - 1)};
    return {size, stride, (size - 1) / 2, size / 2};
  }

  // Gives `layer` inputs of these widths, in place of the one that they are made from.
  Layer AfterConvolutions(Layer layer, const std::vector<int>& widths) {
    const std::vector<int> source = std::exchange(layer.inputs, {});
    for (const int channels : widths) {
      TryAppend({.op = Op::kConv, .inputs = source, .shape = {channels}});
      layer.inputs.push_back(Last());
    }
    return layer;
  }

  // It may not fit its inputs.
  Layer AnyLayer() {
    Layer layer{.inputs = {OneIn(4) ? Pick(0, Last()) : OneIn(4) ? Last() : Widest()}};
    const int channels = plan_.network.InputShape(layer).channels;
    if (size_.family == Family::kLongFilters) {
      if (Last() % 2 == 0)
        return {.op = Op::kConv, .inputs = {Last()}, .shape = {size_.most_channels}};
      if (OneIn(4)) return {.op = Op::kDense, .inputs = {Last()}, .shape = {Pick(1, 20)}};
      const bool pooled = !OneIn(3);
      return {.op = Op::kConv,
              .inputs = {Last()},
              .shape = {Pick(1, 20)},
              .window = {7, pooled ? 1 : Pick(1, 2), 3, 3},
              .pooled = pooled};
    }
    if (size_.family == Family::kStrided) {
      return {.op = Op::kConv,
              .inputs = {OneIn(2) ? Widest() : 0},
              .shape = {Pick(size_.most_channels / 3, size_.most_channels)},
              .window = {Pick(5, 6), 2, Pick(0, 4), Pick(0, 4)},
              .activation = static_cast<model::Activation>(Pick(0, 2))};
    }
    if (size_.family == Family::kThreeByThree) {
      return {.op = Op::kConv,
              .inputs = {Last()},
              .shape = {Pick(size_.most_channels / 3, size_.most_channels)},
              .window = {3, 1, OneIn(3) ? Pick(0, 2) : 1, OneIn(3) ? Pick(0, 2) : 1},
              .activation = static_cast<model::Activation>(Pick(0, 2)),
              .pooled = OneIn(2)};
    }
    layer.op = OneIn(3) ? Op::kConv : static_cast<Op>(Pick(1, static_cast<int>(Op::kAttention)));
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
      if (OneIn(4)) layer.window.stride = Pick(3, 5);
    } else if (layer.op == Op::kUpsample) {
      layer.window.stride = OneIn(3) ? Pick(1, 3) : 2;
    } else if (layer.op == Op::kSlice) {
      layer.first_channel = Pick(0, channels - 1) & (OneIn(2) ? ~3 : ~0);
      layer.shape.channels = Pick(1, channels - layer.first_channel);
    } else if (layer.op == Op::kDense) {
      layer.groups = OneIn(2) ? channels : 1;
      layer.shape.channels =
          layer.groups > 1 ? channels : Pick(1, std::min(size_.most_channels, 40));
    } else if (layer.op == Op::kReorg) {
      return AfterConvolutions(layer, {4 * Pick(1, 3)});
    } else if (layer.op == Op::kAttention && plan_.network.InputShape(layer).pixels() <= 700) {
      layer.groups = Pick(1, 3);
      layer.score_scale = 1;
      const int depth = Pick(1, 9);
      return AfterConvolutions(
          layer, {depth * layer.groups, depth * layer.groups, Pick(1, 9) * layer.groups});
    }
    if (layer.weighted()) layer.activation = static_cast<model::Activation>(Pick(0, 2));
    return layer;
  }

  void TryAppend(Layer layer) {
    const auto shape = OutputShape(plan_.network.layers, layer);
    if (!shape.ok() || shape->channels > 4 * size_.most_channels + 70 ||
        std::max(shape->width, shape->height) > 2 * size_.longest_side)
      return;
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
    if (layer.op == Op::kAttention) AppendGains(layer, integers);
  }

  // They take scores to the limit that Validate allows, with softmaxes from flat to sharp.
  void AppendGains(const Layer& layer, model::IntegerLayer& integers) {
    const int depth = plan_.network.InputShape(layer).channels / layer.groups;
    const auto largest_operand = static_cast<int64_t>(std::sqrt(attention::kMaxScore / depth));
    for (int input = 0; input < 2; ++input) {
      for (const int32_t zero_point : plan_.layers[layer.inputs[input]].zero_points) {
        const int64_t most =
            (largest_operand << attention::kGainBits) / model::CodeReach(zero_point, limits_);
        integers.operand_gains.push_back(PickOrEnd(0, static_cast<int>(most)));
      }
    }
    integers.score_shift = OneIn(4) ? PickOrEnd(0, kMaxShift) : Pick(9, 15);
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
    // No more than this can be proved safe in a long dense layer.
    const int most = static_cast<int>(
        std::min<int64_t>(limits_.max_weight,
                          (int64_t{1} << (limits_.sum_bits - 2)) / (limits_.max_code + 1) / terms));
    const int same_weight = !size_.small_weights && OneIn(8) ? (OneIn(2) ? 1 : -1) * most : 0;
    int64_t total = 0;
    int64_t magnitude = 0;
    for (int i = 0; i < terms; ++i) {
      const int reach = size_.small_weights && !OneIn(32) ? most / 2 + Pick(1, 2) : most;
      const int weight = same_weight != 0 ? same_weight : PickOrEnd(-reach, reach);
      integers.weights.push_back(static_cast<int16_t>(weight));
      total += weight;
      magnitude += std::abs(weight);
    }
    const bool has_curve = IsCurve(layer.activation);
    const bool reads_pixels = layer.inputs[0] == 0;
    const double code_range = limits_.max_code - limits_.min_code;
    const double spread = (same_weight != 0 ? terms : std::sqrt(terms)) * most *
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
