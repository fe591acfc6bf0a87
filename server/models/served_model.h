#ifndef YOLO_SERVER_MODELS_SERVED_MODEL_H_
#define YOLO_SERVER_MODELS_SERVED_MODEL_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "device/device.h"
#include "model/file/model_file.h"

namespace yolo::server {

// A model that is ready on every device. Only its Programs hold weights.
struct ServedModel {
  // For logs and metrics.
  const char* task() const { return network.head.classifies() ? "classify" : "detect"; }

  std::string name;
  std::string digest;
  std::string precision;
  model::Network network;
  absl::flat_hash_map<std::string, std::vector<int>> classes_by_label;  // Labels may repeat.
  std::vector<std::unique_ptr<device::Program>> programs;               // One per device, in order.
};

// Loads `stored` on each of `devices`, which must outlive the result, and runs a blank image on
// each of their lanes, so that no request pays for a first run. Blocks until that is done.
absl::StatusOr<std::shared_ptr<const ServedModel>> MakeServedModel(
    std::string name, const model::StoredPlan& stored, std::span<device::Device* const> devices);

}  // namespace yolo::server

#endif  // YOLO_SERVER_MODELS_SERVED_MODEL_H_
