#ifndef YOLO_CLIENT_CLI_REPORT_H_
#define YOLO_CLIENT_CLI_REPORT_H_

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/inputs.h"
#include "client/cli/output_file.h"
#include "client/cli/progress.h"

namespace yolo::client {

// Writes what became of each image as it comes, and keeps count.
class Report {
 public:
  // Results go to standard output, or to the file `output`, after those of earlier runs.
  static absl::StatusOr<Report> Begin(const std::vector<Input>& inputs, const std::string& output,
                                      const std::string& settings);

  // What earlier runs dealt with, and whether they wrote anything for it.
  const std::vector<std::pair<std::string, bool>>& recalled() const { return recalled_; }
  // The indices of the inputs among those, in the order in which they were done, and of the others.
  const std::vector<size_t>& earlier() const { return earlier_; }
  const std::vector<size_t>& left() const { return left_; }

  // `text` is the result. `notes` and any `failure` go to standard error. Fails only if the output
  // is gone.
  absl::Status Add(const std::string& image, const std::string& text,
                   const std::vector<std::string>& notes, const absl::Status& failure);
  // A failure that the next run may not have. Nothing is written, so that it tries again.
  absl::Status Postpone(const std::string& image, const absl::Status& failure);

  // Completes the output with `ending`, also of a run that `stopped` early. OK if every image
  // succeeded.
  absl::Status Finish(const std::string& ending, const absl::Status& stopped);

 private:
  // Its real path, and that from the output. Either shows it to be the same after the other has
  // moved.
  std::array<std::string, 2> NamesOf(const std::filesystem::path& image);
  void Tally(const std::string& image, const absl::Status& failure);

  std::optional<OutputFile> file_;
  std::optional<Progress> progress_;
  std::filesystem::path output_folder_;
  std::map<std::filesystem::path, std::array<std::filesystem::path, 2>> folders_;
  std::vector<std::pair<std::string, bool>> recalled_;
  std::vector<size_t> earlier_;
  std::vector<size_t> left_;
  size_t images_ = 0;
  size_t done_ = 0;
  size_t postponed_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_REPORT_H_
