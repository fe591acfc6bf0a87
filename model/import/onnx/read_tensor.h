#ifndef YOLO_MODEL_IMPORT_ONNX_READ_TENSOR_H_
#define YOLO_MODEL_IMPORT_ONNX_READ_TENSOR_H_

#include <filesystem>

#include "model/import/onnx/array.h"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace yolo::model::onnx {

Type TypeOf(int onnx_type);

// The values of a tensor of the model at `model_path`, or a Refusal. Its size is checked against
// its data before memory is taken, and external data may lie only within the model's folder.
Numbers ReadTensor(const ::onnx::TensorProto& tensor, const std::filesystem::path& model_path);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_READ_TENSOR_H_
