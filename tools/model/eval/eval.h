#ifndef YOLO_TOOLS_MODEL_EVAL_EVAL_H_
#define YOLO_TOOLS_MODEL_EVAL_EVAL_H_

#include <filesystem>

#include "absl/status/status.h"

namespace yolo::tools {

struct EvalOptions {
  std::filesystem::path model;
  std::filesystem::path images;
  std::filesystem::path annotations;  // A classifier's images may be in class folders instead.
  int threads = 1;
  bool json = false;
};

// Scores the float and the quantised model on labelled images, and prints both.
absl::Status Eval(const EvalOptions& options);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_EVAL_EVAL_H_
