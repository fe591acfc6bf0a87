#ifndef YOLO_SERVER_MODELS_SERVED_MODEL_H_
#define YOLO_SERVER_MODELS_SERVED_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "device/cpu/cpu_device.h"
#include "model/file/model_file.h"
#include "system/clock.h"

namespace yolo::server {

// Devices are known by their index. The cards come after the CPU.
constexpr int kCpu = 0;
// Each time that a device is put to work, its tenure gets a higher number than this first one.
constexpr uint64_t kFirstTenure = 1;

// How to run a model on one device.
struct Route {
  std::shared_ptr<device::Program> program;
  uint64_t tenure = 0;  // In any other, the route is void.
  Seconds per_image{};  // On one of the device's cores, as measured lately.
};

// A model that the CPU can run, with all that a card needs in order to. It leaves every device when
// the last request for it has ended.
struct ServedModel {
  // For logs and metrics.
  const char* task() const { return network.head.classifies() ? "classify" : "detect"; }

  std::string name;
  std::string digest;
  std::string precision;
  model::Network network;
  absl::flat_hash_map<std::string, std::vector<int>> classes_by_label;  // Labels may repeat.

  std::string plan;  // As stored.
  std::shared_ptr<device::Program> cpu;
  device::Job self_test;  // With the CPU's answer.

  // The Scheduler's, under its mutex.
  mutable std::vector<Route> routes;  // By device. It may be shorter than their list.
  mutable Seconds decode_time{};
};

// Runs an image on each of the CPU's lanes, so that no request pays for a first run. Blocks until
// that is done.
absl::StatusOr<std::shared_ptr<const ServedModel>> MakeServedModel(
    std::string name, model::StoredPlan stored, const device::cpu::CpuDevice& cpu);

}  // namespace yolo::server

#endif  // YOLO_SERVER_MODELS_SERVED_MODEL_H_
