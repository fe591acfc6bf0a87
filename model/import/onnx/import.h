#ifndef YOLO_MODEL_IMPORT_ONNX_IMPORT_H_
#define YOLO_MODEL_IMPORT_ONNX_IMPORT_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "image/geometry.h"
#include "model/graph.h"

namespace yolo::model {

// A valid, simplified Graph, with the preprocessing of the model's family and any labels that the
// file records. `size` settles an input size that the file leaves open. What was guessed or passed
// over is added to `notes`.
absl::StatusOr<Graph> ImportOnnx(const std::filesystem::path& path, std::optional<image::Size> size,
                                 std::vector<std::string>& notes);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_ONNX_IMPORT_H_
