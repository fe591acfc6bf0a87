// `yolo-model build`: from a trained network to a .yolo file.
#ifndef YOLO_TOOLS_MODEL_BUILD_H_
#define YOLO_TOOLS_MODEL_BUILD_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "image/geometry.h"
#include "kernels/arithmetic.h"

namespace yolo::tools {

struct BuildOptions {
  std::filesystem::path model;
  std::filesystem::path weights;  // Empty: the .weights file beside the model.
  bool random_weights = false;
  std::filesystem::path labels;  // Empty: as the model records them, or by number.
  std::vector<std::filesystem::path> calibration;  // Images, or folders of them.
  std::optional<Precision> precision;              // Unset: chosen by the accuracy gate.
  // Unset or empty: as the model or its family has it.
  std::optional<image::Size> size;
  std::optional<bool> bgr;
  std::vector<float> mean;  // One number, or one for each channel.
  std::vector<float> deviation;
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
