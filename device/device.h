// What the scheduler needs from anything that runs Plans: the CPU engine, or a card.
#ifndef YOLO_DEVICE_DEVICE_H_
#define YOLO_DEVICE_DEVICE_H_

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "image/frame.h"
#include "kernels/hls/detection.h"

namespace yolo::device {

// One image's trip through a device.
struct Job {
  // The caller fills these in.
  image::Frame frame;      // In the Plan's input format.
  hls::Options options{};  // Except `x` and `y`, which the device takes from the frame.
  bool urgent = true;      // It may overtake those that are not. A batch's jobs agree.

  // The device overwrites these.
  std::vector<hls::Detection> detections;  // Best first.
  bool top_k_reached = false;              // More candidates passed than the Plan's head keeps.
  std::vector<std::chrono::nanoseconds> layer_times;  // Parallel to the Plan's layers.
  // The same, or empty if all are 1: how much of each layer was computed. What was computed twice
  // counts twice.
  std::vector<float> layer_portions;
  std::chrono::nanoseconds network_time{};
  std::chrono::nanoseconds head_time{};
};

inline bool SameAnswer(const Job& a, const Job& b) {
  return a.detections == b.detections && a.top_k_reached == b.top_k_reached;
}

// A Plan made ready on one device. Every device gives the same detections for the same Plan, frame
// and options. It must outlive its batches. Thread-safe.
class Program {
 public:
  virtual ~Program() = default;

  // Starts a batch of 1 to `max_batch` jobs and returns at once.
  //
  // An implementation calls `done` exactly once. Until then it owns the jobs, and the span stays
  // valid. `done` must not block; it may submit again. After a failure the jobs' inputs are intact,
  // so they can be run elsewhere. A device that had failed before it saw the batch says CANCELLED,
  // and only that may come from within Submit.
  virtual void Submit(std::span<Job* const> batch, std::function<void(absl::Status)> done) = 0;
};

struct DeviceInfo {
  std::string name;           // As in replies and metrics: "cpu", "0000:3b:00.1".
  std::string description;    // For people: "avx512-vnni, 2 threads".
  int lanes = 1;              // Batches that it takes at once. More would only wait inside it.
  int max_batch = 1;          // Beyond this a larger batch gains nothing.
  int cores = 1;              // Images that it computes at once.
  bool simulated = false;     // A virtual card.
  double core_peak_gops = 0;  // With every multiplier of one core busy in int8. 0 if unknown.
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_DEVICE_H_
