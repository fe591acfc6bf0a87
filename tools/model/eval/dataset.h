// Labelled images, with their classes numbered as a model numbers them.
#ifndef YOLO_TOOLS_MODEL_EVAL_DATASET_H_
#define YOLO_TOOLS_MODEL_EVAL_DATASET_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::tools {

// In pixels of the upright image.
struct Rectangle {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

struct Truth {
  int class_id = 0;
  Rectangle box;
  bool crowd = false;  // Many objects in one box. What is found there is neither right nor wrong.
};

struct Dataset {
  std::vector<std::filesystem::path> images;  // At least one.
  std::vector<std::vector<Truth>> truths;     // Parallel to `images`.
  std::vector<std::string> notes;             // What was left out or assumed.
};

// The images in `folder` that `annotations` lists, in order of their ids. Without `boxed` each must
// have one class, and needs no box.
absl::StatusOr<Dataset> ReadCoco(const std::filesystem::path& folder,
                                 const std::filesystem::path& annotations,
                                 const std::vector<std::string>& labels, bool boxed);

// `folder` holds a folder of images for each class. They are named by the labels, or else there are
// as many as labels and they sort in the same order.
absl::StatusOr<Dataset> ReadClassFolders(const std::filesystem::path& folder,
                                         const std::vector<std::string>& labels);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_EVAL_DATASET_H_
