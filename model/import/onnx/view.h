#ifndef YOLO_MODEL_IMPORT_ONNX_VIEW_H_
#define YOLO_MODEL_IMPORT_ONNX_VIEW_H_

#include <cmath>
#include <memory>
#include <numeric>
#include <optional>

#include "model/import/onnx/array.h"
#include "model/network.h"

namespace yolo::model::onnx {

// One value of one layer's output: the layer in the high half, the index in the low half.
using Element = int64_t;
constexpr Element ElementOf(int layer, int64_t index) { return (int64_t{layer} << 32) + index; }
constexpr int LayerOf(Element element) { return static_cast<int>(element >> 32); }
constexpr int IndexOf(Element element) { return static_cast<int>(element & INT32_MAX); }

// A function that exporters write as one step of an activation, most often x * gate(x).
enum class Gate { kNone, kSigmoid, kHardSigmoid, kSoftplus, kTanhOfSoftplus };

struct Scores;

// What a tensor of the ONNX graph is, in terms of our layers: gain * gate(elements) + offset.
//
// Reshaping, slicing and scaling only change a View. Layers are made once something needs the
// result, from where the elements have ended up. So it does not matter by which steps an exporter
// spells a Focus block, a split into heads or a flattening.
struct View {
  // Within what undoing a float32 scale leaves.
  bool unscaled() const { return std::abs(gain - 1) < 1e-6 && std::abs(offset) < 1e-6; }
  bool plain() const { return unscaled() && gate == Gate::kNone && scores == nullptr; }

  Dims dims;
  // All of this layer's elements in order, unless `elements` lists others.
  int layer = 0;
  std::shared_ptr<const std::vector<Element>> elements;
  // In place of elements, between the two products of an attention block.
  std::shared_ptr<const Scores> scores;
  Gate gate = Gate::kNone;
  double gain = 1;
  double offset = 0;
};

// The products of every query with every key.
struct Scores {
  View queries;  // Both are [1][head][depth][position].
  View keys;
  std::optional<double> softmax_scale;  // Set once they have been through the softmax.
  bool queries_last = false;            // [key][query], rather than [query][key].
};

// The elements of `view`, in its shape.
inline Array<Element> ElementsOf(const View& view) {
  Require(view.scores == nullptr, "it cannot be applied to attention scores");
  Array<Element> array(view.dims);
  if (view.elements != nullptr) {
    array.values = *view.elements;
  } else {
    std::iota(array.values.begin(), array.values.end(), ElementOf(view.layer, 0));
  }
  return array;
}

// `view` with other elements.
inline View WithElements(View view, Array<Element> array) {
  view.dims = std::move(array.dims);
  view.elements = std::make_shared<const std::vector<Element>>(std::move(array.values));
  return view;
}

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_VIEW_H_
