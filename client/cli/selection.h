// Checks the user's choices against what the server has, so that a mistake is reported once and
// not for every image.
#ifndef YOLO_CLIENT_CLI_SELECTION_H_
#define YOLO_CLIENT_CLI_SELECTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::client {

// An empty name means the only model.
absl::StatusOr<v1::Model> SelectModel(const v1::GetStatusResponse& status, const std::string& name);

// Fails, naming the right command, if `model` is not for `task`.
absl::Status CheckTask(const v1::Model& model, v1::Task task);

// Class ids. Each word is a label, or else an id, or else several of those with commas between.
absl::StatusOr<std::vector<int>> SelectClasses(const v1::Model& model,
                                               const std::vector<std::string>& words);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_SELECTION_H_
