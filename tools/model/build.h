// `yolo-model build`: from a trained network to a .yolo file.
#ifndef YOLO_TOOLS_MODEL_BUILD_H_
#define YOLO_TOOLS_MODEL_BUILD_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "image/frame.h"
#include "kernels/arithmetic.h"

namespace yolo::tools {

struct BuildOptions {
  std::filesystem::path model;
  std::filesystem::path weights;  // Empty: the .weights file beside the model.
  bool random_weights = false;
  std::filesystem::path labels;                    // Empty: classes are labelled by number.
  std::vector<std::filesystem::path> calibration;  // Images, or folders of them.
  Precision precision = Precision::kInt8;
  // Unset: as the model's family does it.
  std::optional<image::Fit> fit;
  std::optional<int> pad_value;
  std::optional<int> top_k;
  int threads = 1;
  std::filesystem::path output;
};

// Reports its progress on stderr. On failure the output is as it was before.
absl::Status Build(const BuildOptions& options);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_BUILD_H_
