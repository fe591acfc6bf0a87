#ifndef YOLO_MODEL_IMPORT_ONNX_READ_MODEL_H_
#define YOLO_MODEL_IMPORT_ONNX_READ_MODEL_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "model/import/onnx/node.h"

namespace yolo::model::onnx {

// Reads the file and any external data, and checks that the nodes form a graph without cycles in
// which every input has exactly one source. It does not look at what the nodes do.
absl::StatusOr<Model> ReadModel(const std::filesystem::path& path);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_READ_MODEL_H_
