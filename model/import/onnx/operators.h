// The ONNX operators that are supported. docs/models.md lists them for users.
#ifndef YOLO_MODEL_IMPORT_ONNX_OPERATORS_H_
#define YOLO_MODEL_IMPORT_ONNX_OPERATORS_H_

#include "model/import/onnx/node.h"

namespace yolo::model::onnx {

enum class Role {
  kUnknown,
  kCopy,         // Leaves values as they are, but for a rounding that importing undoes.
  kReshape,      // See ReshapedDims.
  kRearrange,    // See Rearrange.
  kArithmetic,   // Add, Sub, Mul, Div and batch norm.
  kActivation,   // One that can end a network.
  kGate,         // An activation, or a part of one, that box decoding may also use.
  kConvolution,  // Conv and ConvInteger.
  kResample,     // Pools, padding and upsampling.
  kProduct,      // Of matrices.
  kSoftmax,
  kDecoding,  // Only for constants and box decoding.
};

Role RoleOf(const Node& node);

// How many inputs of a kRearrange node supply elements.
int DataInputs(const Node& node);

// Throws a Refusal if the operator or one of its attributes is unknown.
void CheckKnown(const Node& node);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_OPERATORS_H_
