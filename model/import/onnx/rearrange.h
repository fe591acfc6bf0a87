// The operators that move elements without looking at them. They serve both for constants and for
// following where a network's values go.
#ifndef YOLO_MODEL_IMPORT_ONNX_REARRANGE_H_
#define YOLO_MODEL_IMPORT_ONNX_REARRANGE_H_

#include <vector>

#include "model/import/onnx/node.h"

namespace yolo::model::onnx {

// For Reshape, Flatten, Squeeze and Unsqueeze, which keep the order: the output's shape.
Dims ReshapedDims(const Call& call, const Dims& dims);

// For Concat, Expand, Gather, GatherElements, Slice, SpaceToDepth, Split, Tile and Transpose: the
// outputs. `data` is the first input, or for Concat all of them. T is float or int64_t.
template <typename T>
std::vector<Array<T>> Rearrange(const Call& call, const std::vector<const Array<T>*>& data);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_REARRANGE_H_
