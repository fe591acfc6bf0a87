#ifndef YOLO_MODEL_IMPORT_LABELS_H_
#define YOLO_MODEL_IMPORT_LABELS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::model {

// Reads exactly `classes` labels, one to a line. Blank lines and comments are passed over, but a
// label such as "#" or "C#" is kept: docs/models.md gives the rule.
absl::StatusOr<std::vector<std::string>> ReadLabels(const std::filesystem::path& path, int classes);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_LABELS_H_
