// What Ultralytics' exporters record in a model, as Python literals.
#ifndef YOLO_MODEL_IMPORT_ONNX_METADATA_H_
#define YOLO_MODEL_IMPORT_ONNX_METADATA_H_

#include <optional>
#include <string>
#include <vector>

#include "image/geometry.h"

namespace yolo::model::onnx {

// From "{0: 'person', 1: 'car'}", or a list, or the same in JSON. Empty if it is none of these.
std::vector<std::string> ParseNames(const std::string& literal);

// From "[HEIGHT, WIDTH]".
std::optional<image::Size> ParseImageSize(const std::string& literal);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_METADATA_H_
