// Plans and Graphs to and from the bytes of stored_model.proto.
#ifndef YOLO_MODEL_FILE_MESSAGES_H_
#define YOLO_MODEL_FILE_MESSAGES_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/plan.h"

namespace yolo::model {

std::string Serialize(const Plan& plan);
// Leaves the network out, since the Plan has it.
std::string Serialize(const Graph& graph);

// Both take any bytes, and return only what is valid.
absl::StatusOr<Plan> ParsePlan(const std::string& bytes);
absl::StatusOr<Graph> ParseGraph(const std::string& bytes, Network network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_FILE_MESSAGES_H_
