// Reading and writing .yolo files. docs/file-format.md gives the layout.
#ifndef YOLO_MODEL_FILE_MODEL_FILE_H_
#define YOLO_MODEL_FILE_MODEL_FILE_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/plan.h"

namespace yolo::model {

struct StoredPlan {
  Plan plan;  // Validated.
  // SHA-256 of the stored Plan, in hexadecimal. Equal digests give equal detections.
  std::string digest;
  std::string bytes;  // As ParsePlan takes them.
};

// Replaces `path` atomically and returns the Plan's digest. `graph` is what `plan` was made from.
absl::StatusOr<std::string> WriteModelFile(const std::filesystem::path& path, const Plan& plan,
                                           const Graph& graph);

// Both check the whole file, and name it in their errors. ReadPlan never holds the float weights.
absl::StatusOr<StoredPlan> ReadPlan(const std::filesystem::path& path);
absl::StatusOr<Graph> ReadGraph(const std::filesystem::path& path);

}  // namespace yolo::model

#endif  // YOLO_MODEL_FILE_MODEL_FILE_H_
