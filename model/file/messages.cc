#include "model/file/messages.h"

#include <google/protobuf/stubs/logging.h>

#include <bit>
#include <cstring>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "model/file/stored_model.pb.h"
#include "system/status.h"

namespace yolo::model {
namespace {

static_assert(std::endian::native == std::endian::little);

const std::set<std::string>& KnownFeatures() {
  static const auto* const known = new std::set<std::string>{
      "int8",        "int12",      "int16",       "input",        "conv",
      "conv+pool",   "depthwise",  "add",         "maxpool",      "upsample",
      "concat",      "slice",      "curve",       "dense",        "average",
      "space2depth", "reorg",      "attention",   "head:yolo",    "head:region",
      "head:yolov5", "head:yolox", "head:yolov8", "head:yolov10", "head:classifier"};
  return *known;
}

std::set<std::string> FeaturesOf(const Plan& plan) {
  std::set<std::string> features = {PrecisionName(plan.precision),
                                    "head:" + HeadName(plan.network.head.kind)};
  for (const Layer& layer : plan.network.layers) {
    features.insert(KindName(plan.network, layer));
    if (IsCurve(layer.activation)) features.insert("curve");
  }
  return features;
}

template <typename T>
std::string AsBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
std::vector<T> FromBytes(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

template <typename To, typename Range>
std::vector<To> ToVector(const Range& range) {
  return {range.begin(), range.end()};
}

void Store(const Layer& layer, stored::Layer& out) {
  out.set_name(layer.name);
  out.set_op(static_cast<int>(layer.op));
  out.mutable_inputs()->Add(layer.inputs.begin(), layer.inputs.end());
  out.set_channels(layer.shape.channels);
  out.set_height(layer.shape.height);
  out.set_width(layer.shape.width);
  out.set_window_size(layer.window.size);
  out.set_stride(layer.window.stride);
  out.set_pad_before(layer.window.pad_before);
  out.set_pad_after(layer.window.pad_after);
  out.set_groups(layer.groups);
  out.set_first_channel(layer.first_channel);
  out.set_activation(static_cast<int>(layer.activation));
  out.set_slope(layer.slope);
  out.set_pooled(layer.pooled);
  out.set_score_scale(layer.score_scale);
}

Layer LoadLayer(const stored::Layer& in) {
  return {.name = in.name(),
          .op = static_cast<Op>(in.op()),
          .inputs = ToVector<int>(in.inputs()),
          .shape = {in.channels(), in.height(), in.width()},
          .window = {in.window_size(), in.stride(), in.pad_before(), in.pad_after()},
          .groups = in.groups(),
          .first_channel = in.first_channel(),
          .activation = static_cast<Activation>(in.activation()),
          .slope = in.slope(),
          .pooled = in.pooled(),
          .score_scale = in.score_scale()};
}

void Store(const IntegerLayer& layer, Precision precision, stored::Layer& out) {
  out.mutable_zero_points()->Add(layer.zero_points.begin(), layer.zero_points.end());
  out.set_weights(precision == Precision::kInt8 ? AsBytes(ToVector<int8_t>(layer.weights))
                                                : AsBytes(layer.weights));
  for (const Requantizer& channel : layer.requantizers) {
    stored::Requantizer& stored = *out.add_requantizers();
    stored.set_bias(channel.bias);
    stored.set_shift(channel.shift);
    stored.set_multiplier(channel.multiplier);
    stored.set_negative_multiplier(channel.negative_multiplier);
    stored.set_curve_gain(channel.curve_gain);
  }
  out.set_segment_bits(layer.curve.segment_bits);
  out.set_segments(AsBytes(layer.curve.segments));
  out.mutable_operand_gains()->Add(layer.operand_gains.begin(), layer.operand_gains.end());
  out.set_score_shift(layer.score_shift);
  out.mutable_logit_steps()->Add(layer.logit_steps.begin(), layer.logit_steps.end());
}

IntegerLayer LoadIntegers(const stored::Layer& in, Precision precision) {
  IntegerLayer layer{.zero_points = ToVector<int32_t>(in.zero_points()),
                     .weights = precision == Precision::kInt8
                                    ? ToVector<int16_t>(FromBytes<int8_t>(in.weights()))
                                    : FromBytes<int16_t>(in.weights()),
                     .curve = {in.segment_bits(), FromBytes<Segment>(in.segments())},
                     .operand_gains = ToVector<int32_t>(in.operand_gains()),
                     .score_shift = in.score_shift(),
                     .logit_steps = ToVector<int32_t>(in.logit_steps())};
  for (const stored::Requantizer& channel : in.requantizers()) {
    layer.requantizers.push_back({channel.bias(), channel.shift(), channel.multiplier(),
                                  channel.negative_multiplier(), channel.curve_gain()});
  }
  return layer;
}

void Store(const Head& head, stored::Head& out) {
  out.set_kind(static_cast<int>(head.kind));
  out.set_top_k(head.top_k);
  for (const HeadOutput& output : head.outputs) {
    stored::Head::Output& stored = *out.add_outputs();
    stored.mutable_layers()->Add(output.layers.begin(), output.layers.end());
    stored.set_xy_scale(output.xy_scale);
    for (const Anchor& anchor : output.anchors) {
      stored::Head::Anchor& sides = *stored.add_anchors();
      sides.set_width(anchor.width);
      sides.set_height(anchor.height);
    }
  }
}

Head LoadHead(const stored::Head& in) {
  Head head{.kind = static_cast<hls::HeadKind>(in.kind()), .top_k = in.top_k()};
  for (const stored::Head::Output& stored : in.outputs()) {
    HeadOutput output{.layers = ToVector<int>(stored.layers()), .xy_scale = stored.xy_scale()};
    for (const auto& anchor : stored.anchors())
      output.anchors.push_back({anchor.width(), anchor.height()});
    head.outputs.push_back(std::move(output));
  }
  return head;
}

absl::Status CheckUnderstood(const stored::Plan& in) {
  std::vector<std::string> unknown;
  if (in.arithmetic_version() != kArithmeticVersion) {
    unknown.push_back(absl::StrCat("arithmetic version ", in.arithmetic_version()));
  }
  for (const std::string& feature : in.features()) {
    if (!KnownFeatures().contains(feature)) unknown.push_back(absl::CEscape(feature));
  }
  if (unknown.empty()) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat("it needs ", absl::StrJoin(unknown, ", "),
                                               ", which version " YOLO_VERSION " lacks. Upgrade."));
}

}  // namespace

std::string Serialize(const Plan& plan) {
  const Network& network = plan.network;
  stored::Plan out;
  out.set_arithmetic_version(kArithmeticVersion);
  for (const std::string& feature : FeaturesOf(plan)) out.add_features(feature);
  out.set_precision(static_cast<int>(plan.precision));
  out.mutable_input()->set_fit(static_cast<int>(network.input.fit));
  out.mutable_input()->set_pad_value(network.input.pad_value);
  out.mutable_input()->set_bgr(network.input.bgr);
  const auto& [mean, deviation] = network.normalisation;
  out.mutable_input()->mutable_mean()->Add(mean.begin(), mean.end());
  out.mutable_input()->mutable_deviation()->Add(deviation.begin(), deviation.end());
  for (size_t i = 0; i < network.layers.size(); ++i) {
    stored::Layer& layer = *out.add_layers();
    Store(network.layers[i], layer);
    Store(plan.layers[i], plan.precision, layer);
  }
  Store(network.head, *out.mutable_head());
  for (const std::string& label : network.labels) out.add_labels(label);
  return out.SerializeAsString();
}

std::string Serialize(const Graph& graph) {
  stored::Graph out;
  for (const FloatLayer& layer : graph.layers) {
    stored::Graph::FloatLayer& stored = *out.add_layers();
    stored.mutable_weights()->Add(layer.weights.begin(), layer.weights.end());
    stored.mutable_biases()->Add(layer.biases.begin(), layer.biases.end());
  }
  return out.SerializeAsString();
}

absl::StatusOr<Plan> ParsePlan(const std::string& bytes) {
  const google::protobuf::LogSilencer quiet;  // The status tells of a failure.
  stored::Plan in;
  if (!in.ParseFromString(bytes)) return Invalid("its Plan cannot be parsed");
  RETURN_IF_ERROR(CheckUnderstood(in));
  if (in.layers().empty() || in.input().mean_size() != 3 || in.input().deviation_size() != 3)
    return Invalid("its Plan has no input");

  Plan plan{.precision = static_cast<Precision>(in.precision())};
  Network& network = plan.network;
  for (const stored::Layer& layer : in.layers()) {
    network.layers.push_back(LoadLayer(layer));
    plan.layers.push_back(LoadIntegers(layer, plan.precision));
  }
  const Shape& frame = network.layers[0].shape;
  network.input = {frame.width,
                   frame.height,
                   frame.channels,
                   static_cast<image::Fit>(in.input().fit()),
                   static_cast<uint8_t>(in.input().pad_value()),
                   in.input().bgr()};
  std::ranges::copy(in.input().mean(), network.normalisation.mean.begin());
  std::ranges::copy(in.input().deviation(), network.normalisation.deviation.begin());
  network.head = LoadHead(in.head());
  network.labels = ToVector<std::string>(in.labels());
  RETURN_IF_ERROR(Validate(plan));
  return plan;
}

absl::StatusOr<Graph> ParseGraph(const std::string& bytes, Network network) {
  stored::Graph in;
  if (!in.ParseFromString(bytes) || in.layers_size() != std::ssize(network.layers)) {
    return Invalid("its float weights cannot be parsed");
  }
  Graph graph{std::move(network)};
  for (const Layer& layer : graph.network.layers) {
    const auto& stored = in.layers(static_cast<int>(graph.layers.size()));
    if (stored.weights_size() != graph.network.Weights(layer) ||
        stored.biases_size() != (layer.weighted() ? layer.shape.channels : 0)) {
      return Invalid("its float weights do not fit layer ", layer.name);
    }
    graph.layers.push_back({ToVector<float>(stored.weights()), ToVector<float>(stored.biases())});
    if (!graph.layers.back().finite()) {
      return Invalid("a float weight of layer ", layer.name, " is not finite");
    }
  }
  return graph;
}

}  // namespace yolo::model
