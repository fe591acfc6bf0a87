#ifndef YOLO_CLIENT_CLI_REPORT_H_
#define YOLO_CLIENT_CLI_REPORT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace yolo::client {

// Prints what became of each image as it comes, and keeps count.
class Report {
 public:
  explicit Report(size_t images) : images_(images) {}

  // `text` goes to standard output, and `notes` and any `failure` to standard error. Fails only if
  // standard output is gone.
  absl::Status Add(const std::string& image, const std::string& text,
                   const std::vector<std::string>& notes, const absl::Status& failure);

  // Completes the output with `ending`, also of a run that `stopped` early. OK if every image
  // succeeded.
  absl::Status Finish(const std::string& ending, const absl::Status& stopped) const;

 private:
  size_t images_;
  size_t done_ = 0;
  size_t failures_ = 0;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_REPORT_H_
