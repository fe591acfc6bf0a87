// What the scheduler needs from anything that runs Plans: the CPU engine, or a card.
#ifndef YOLO_DEVICE_DEVICE_H_
#define YOLO_DEVICE_DEVICE_H_

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "image/frame.h"
#include "kernels/hls/detection.h"
#include "model/plan.h"

namespace yolo::device {

// One image's trip through a device.
struct Job {
  // The caller fills these in.
  image::Frame frame;      // In the Plan's input format.
  hls::Options options{};  // Except `x` and `y`, which the device takes from the frame.

  // The device overwrites these.
  std::vector<hls::Detection> detections;  // Best first.
  bool top_k_reached = false;              // More candidates passed than the Plan's head keeps.
  std::vector<std::chrono::nanoseconds> layer_times;  // Parallel to the Plan's layers.
  std::chrono::nanoseconds network_time{};
  std::chrono::nanoseconds head_time{};
};

// A Plan made ready on one device. It must outlive its batches, and its device must outlive it.
class Program {
 public:
  virtual ~Program() = default;

  // Starts a batch of 1 to `max_batch` jobs and returns at once. Any thread may call it.
  //
  // An implementation calls `done` exactly once, on a thread of its own and never from within
  // Submit. Until then it owns the jobs, and the span stays valid. `done` must not block; it may
  // submit again. After a failure the jobs' inputs are intact, so they can be run elsewhere.
  virtual void Submit(std::span<Job* const> batch, std::function<void(absl::Status)> done) = 0;
};

struct DeviceInfo {
  std::string name;         // As in replies and metrics: "cpu".
  std::string description;  // For people: "avx512-vnni, 2 threads".
  int lanes = 1;            // Batches that it works on at once. More would only wait inside it.
  int max_batch = 1;        // Beyond this a larger batch gains nothing.
};

// Every device gives the same detections for the same Plan, frame and options. Thread-safe.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceInfo info() const = 0;
  // `plan` must be valid. The Program keeps no reference to it.
  virtual absl::StatusOr<std::unique_ptr<Program>> Load(const model::Plan& plan) = 0;
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_DEVICE_H_
