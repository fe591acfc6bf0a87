#ifndef YOLO_CLIENT_CLI_REPORT_H_
#define YOLO_CLIENT_CLI_REPORT_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/format.h"

namespace yolo::client {

// What became of one image.
struct Outcome {
  absl::StatusOr<v1::DetectResponse> reply;
  absl::Status saving;  // Of its picture and labels. Detections are printed regardless.
  std::vector<std::string> notes;
};

// Prints outcomes as they come, and keeps count.
class Report {
 public:
  Report(std::unique_ptr<Format> format, size_t images)
      : format_(std::move(format)), images_(images) {}

  // Fails only if there is no point in going on: the server or standard output is gone.
  absl::Status Add(const std::string& image, const Outcome& outcome);

  // Completes the output, also of a run that `stopped` early. OK if every image succeeded.
  absl::Status Finish(const absl::Status& stopped);

 private:
  std::unique_ptr<Format> format_;
  size_t images_;
  size_t done_ = 0;
  size_t failures_ = 0;
  size_t crowded_ = 0;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_REPORT_H_
