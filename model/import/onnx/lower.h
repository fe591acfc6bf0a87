// Turns one node on the image's way into views, making layers as needed, or throws a Refusal. Each
// function checks attributes before it asks for data, so that a node's own faults are reported
// even if one before it has failed.
#ifndef YOLO_MODEL_IMPORT_ONNX_LOWER_H_
#define YOLO_MODEL_IMPORT_ONNX_LOWER_H_

#include <vector>

#include "model/import/onnx/layer_builder.h"
#include "model/import/onnx/node.h"

namespace yolo::model::onnx {

// A Call, with those of its inputs that come from the image.
struct Lowering : Call {
  const View& Data(size_t index) const {
    if (index >= views.size() || views[index] == nullptr) {
      throw WrongOperand("its input ", index, " must come from the image");
    }
    return *views[index];
  }
  bool IsData(size_t index) const { return index < views.size() && views[index] != nullptr; }

  std::vector<const View*> views;  // Parallel to the node's inputs.
  LayerBuilder& builder;
};

inline constexpr char kOnlyGates[] =
    "a product of two tensors is supported only as SiLU, Mish or HardSwish";

// One for each Role.
View LowerCopy(const Lowering& call);
View LowerArithmetic(const Lowering& call);
View LowerActivation(const Lowering& call);
View LowerConvolution(const Lowering& call);
View LowerResample(const Lowering& call);
View LowerProduct(const Lowering& call);
View LowerSoftmax(const Lowering& call);
View LowerTransposedScores(const Lowering& call);

// Input 0 of a convolution or a product, less its zero point if it is in integers.
inline View CentredData(const Lowering& call) {
  View view = call.Data(0);
  if (call.node.type.ends_with("Integer") && call.Optional(2) != nullptr) {
    view.offset -= OnlyValue(call.Known(2));
  }
  return view;
}

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_LOWER_H_
