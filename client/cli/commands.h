// yolo-client's commands. Each prints its results, and returns what is left to tell the user if
// anything failed.
#ifndef YOLO_CLIENT_CLI_COMMANDS_H_
#define YOLO_CLIENT_CLI_COMMANDS_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/client.h"

namespace yolo::client {

// Of every command that sends images.
struct ImageOptions {
  std::vector<std::string> paths;
  std::string format = "table";
  int jobs = 0;  // 0: enough to keep the server's devices busy.
  int timeout_s = 120;
  std::string priority;  // "live" or "bulk". Empty: by the number of images.
  std::string output;

  // What is unset or empty, here and below, is left to the server.
  std::string model;
  std::optional<float> threshold;
  std::vector<std::string> classes;
};

// Of the commands that find boxes.
struct BoxOptions {
  std::optional<float> iou;
  std::optional<int> max_detections;
  std::vector<std::pair<std::string, float>> class_thresholds;
  std::vector<std::array<float, 4>> regions;  // The corner and the size.
};

struct DetectOptions : ImageOptions, BoxOptions {
  std::string annotations;
  std::string draw_folder;
  std::string labels_folder;
};

struct ClassifyOptions : ImageOptions {
  std::optional<int> top;
};

struct FrameSize {
  int width;
  int height;
};

struct BenchOptions : ImageOptions {
  std::optional<FrameSize> size;  // Of the raw frame that is sent if there are no paths.
  double per_second = 0;
  double warm_up_s = 1;
  double duration_s = 10;
  int deadline_ms = 10'000;
  bool json = false;
};

struct StreamOptions : ImageOptions, BoxOptions {
  std::optional<FrameSize> size;  // Of raw frames. Without it, they are JPEGs.
  v1::PixelFormat pixel_format = v1::PIXEL_FORMAT_RGB;
  bool every_frame = false;
};

absl::Status RunStream(const Client& client, const StreamOptions& options);
absl::Status RunDetect(const Client& client, const DetectOptions& options);
absl::Status RunClassify(const Client& client, const ClassifyOptions& options);
absl::Status RunBench(const Client& client, const BenchOptions& options);
absl::Status RunStatus(const Client& client, bool json);
absl::Status RunHealth(const Client& client);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_COMMANDS_H_
