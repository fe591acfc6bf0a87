#ifndef YOLO_MODEL_IMPORT_ONNX_EVALUATE_H_
#define YOLO_MODEL_IMPORT_ONNX_EVALUATE_H_

#include <vector>

#include "model/import/onnx/node.h"

namespace yolo::model::onnx {

// Runs a node whose inputs are all known, plainly and slowly, or throws a Refusal. It folds
// constants, and shows what a model's own box decoding does.
std::vector<Numbers> Evaluate(const Call& call);

// Refuses a Dropout that drops.
void RequireInference(const Call& dropout);

// What Shape gives for an input of `dims`.
Numbers ShapeOf(const Node& node, const Dims& dims);

// Input 1 of a convolution or a product, less its zero point if it is in integers.
// `channel_axis` is the axis along which a zero point may vary.
Numbers WeightsOf(const Call& call, int channel_axis);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_EVALUATE_H_
