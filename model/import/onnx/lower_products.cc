// Products of matrices: dense layers and attention.
#include <map>
#include <utility>

#include "model/import/onnx/evaluate.h"
#include "model/import/onnx/lower.h"

namespace yolo::model::onnx {
namespace {

constexpr char kOnlyAttention[] = "a product of two tensors is supported only within attention";
const Dims kSwapLastAxes = {0, 1, 3, 2};

// The same values as elements of one layer, which joins the layers that they are drawn from.
Array<Element> InOneLayer(LayerBuilder& builder, Array<Element> elements) {
  std::map<int, int64_t> starts;
  for (const Element element : elements.values) starts[LayerOf(element)];
  if (starts.size() == 1) return elements;
  const Shape map = builder.shape(starts.begin()->first);
  Array<Element> joined;
  for (auto& [layer, start] : starts) {
    const Shape& part = builder.shape(layer);
    Require(part.height == map.height && part.width == map.width,
            "its input joins maps of different sizes");
    start = joined.size();
    Count(Dims{start + part.size()});
    const Array<Element> all = ElementsOf(builder.Whole(layer));
    joined.values.insert(joined.values.end(), all.values.begin(), all.values.end());
  }
  joined.dims = {1, joined.size() / map.pixels(), map.height, map.width};
  const int layer = builder.LayerFor(WithElements({}, std::move(joined)));
  for (Element& element : elements.values) {
    element = ElementOf(layer, starts[LayerOf(element)] + IndexOf(element));
  }
  return elements;
}

View Dense(const Lowering& call) {
  const Node& node = call.node;
  LayerBuilder& builder = call.builder;
  Require(node.Integer("transA", 0) == 0, "transA is not supported");
  Numbers weights = WeightsOf(call, 1);
  Require(weights.rank() == 2 && weights.size() > 0, "its weights must be a matrix");
  if (node.Integer("transB", 0) == 0) weights = Transposed(weights, {1, 0});
  const int64_t outputs = weights.dims[0];
  const int64_t terms = weights.dims[1];
  const Numbers* given = node.type == "Gemm" ? call.Optional(2) : nullptr;
  Numbers biases = Expanded(given != nullptr ? *given : Scalar(0), {1, outputs});
  for (float& bias : biases.values) bias *= node.Real("beta", 1);

  const View view = builder.Activated(CentredData(call));
  Require(view.dims == Dims{1, terms} && biases.size() == outputs, "its input is ", Text(view.dims),
          ", but must be 1x", terms);
  const Array<Element> elements = InOneLayer(builder, ElementsOf(view));

  // Whatever order the input was flattened in, the weights are put in ours.
  const int input = LayerOf(elements.values[0]);
  const int64_t size = builder.shape(input).size();
  Numbers ordered({outputs, size});
  const float alpha = node.Real("alpha", 1);
  for (int64_t out = 0; out < outputs; ++out) {
    for (int64_t term = 0; term < terms; ++term) {
      ordered.values[out * size + IndexOf(elements.values[term])] +=
          alpha * weights.values[out * terms + term];
    }
  }
  const Layer layer{.op = Op::kDense, .inputs = {input}, .shape = {static_cast<int>(outputs)}};
  return {.dims = {1, outputs},
          .layer = builder.Append(layer, {std::move(ordered.values), std::move(biases.values)})};
}

View Swapped(const View& view) {
  return WithElements(view, Transposed(ElementsOf(view), kSwapLastAxes));
}

View Multiply(const View& left, const View& right) {
  Require(left.dims[0] == 1 && right.dims == Swapped(left).dims, kOnlyAttention);
  Scores scores{.queries = Swapped(left), .keys = right};
  View view{.dims = {1, right.dims[1], right.dims[3], right.dims[3]}};
  for (View* operand : {&scores.queries, &scores.keys}) {
    if (std::abs(operand->offset) < 1e-6) view.gain *= std::exchange(operand->gain, 1);
  }
  view.scores = std::make_shared<const Scores>(std::move(scores));
  return view;
}

// A view of [1][head][depth][position], as a layer.
int Unfolded(LayerBuilder& builder, View view) {
  Require(Count(view.dims) > 0, kOnlyAttention);
  const Shape map = builder.shape(LayerOf(ElementsOf(view).values[0]));
  Require(view.dims[3] == map.pixels(), "attention must be over all pixels of a layer");
  view.dims = {1, view.dims[1] * view.dims[2], map.height, map.width};
  return builder.LayerFor(view);
}

// `values` and the result are [1][head][depth][position].
View Attend(LayerBuilder& builder, const View& weights, const View& values, bool queries_last) {
  const Scores& scores = *weights.scores;
  Require(scores.softmax_scale && scores.queries_last == queries_last && weights.unscaled() &&
              values.dims[0] == 1 && values.dims[1] == weights.dims[1],
          kOnlyAttention);
  const Layer layer{.op = Op::kAttention,
                    .inputs = {Unfolded(builder, scores.queries), Unfolded(builder, scores.keys),
                               Unfolded(builder, values)},
                    .groups = static_cast<int>(values.dims[1]),
                    .score_scale = static_cast<float>(*scores.softmax_scale)};
  return {.dims = values.dims, .layer = builder.Append(layer)};
}

View WithScores(View view, const Scores& scores) {
  view.scores = std::make_shared<const Scores>(scores);
  return view;
}

}  // namespace

View LowerProduct(const Lowering& call) {
  if (!call.IsData(1)) return Dense(call);
  const View left = CentredData(call);
  View right = call.Data(1);
  if (call.Optional(3) != nullptr) right.offset -= OnlyValue(call.Known(3));
  Require(call.node.type != "Gemm" && left.dims.size() == 4 && right.dims.size() == 4,
          kOnlyAttention);
  if (right.scores != nullptr) return Attend(call.builder, right, left, /*queries_last=*/true);
  if (left.scores == nullptr) return Multiply(left, right);
  return Swapped(Attend(call.builder, left, Swapped(right), /*queries_last=*/false));
}

View LowerSoftmax(const Lowering& call) {
  const View& view = call.Data(0);
  const int64_t axis = call.node.Integer("axis", call.node.opset < 13 ? 1 : -1);
  Require(view.scores != nullptr && !view.scores->softmax_scale && !view.scores->queries_last &&
              Axis(axis, 4) == 3 && view.gain > 0,
          "within the network it is supported only over the keys of an attention block");
  Scores scores = *view.scores;
  scores.softmax_scale = view.gain;
  return WithScores({.dims = view.dims}, scores);
}

View LowerTransposedScores(const Lowering& call) {
  Require(call.node.Integers("perm", {}) == kSwapLastAxes,
          "it cannot be applied to attention scores");
  Scores scores = *call.Data(0).scores;
  scores.queries_last = !scores.queries_last;
  return WithScores(call.Data(0), scores);
}

}  // namespace yolo::model::onnx
