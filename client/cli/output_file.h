#ifndef YOLO_CLIENT_CLI_OUTPUT_FILE_H_
#define YOLO_CLIENT_CLI_OUTPUT_FILE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "system/descriptor.h"

namespace yolo::client {

// A file of results that a later run can go on with, however this one ends.
//
// Beside it, NAME.progress has a line for each image, with the length and the hash of its text. The
// two are checked against each other on opening, so neither is ever synced.
class OutputFile {
 public:
  struct Entry {
    std::string key;
    std::string failure;  // Empty if it succeeded.
    uint64_t bytes = 0;
  };

  // Moves whatever follows the last whole entry to NAME.cut. Changes nothing, and fails, if the
  // file has other content, was written under other `settings`, or is in use.
  static absl::StatusOr<OutputFile> Open(const std::filesystem::path& path,
                                         const std::string& settings);

  // Those of earlier runs.
  const std::vector<Entry>& entries() const { return entries_; }

  absl::Status Add(const std::string& key, const std::string& text, const std::string& failure);
  // For the format's ending, which the next run takes off again.
  absl::Status Append(const std::string& text);

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  absl::Status KeepTail(uint64_t start) const;
  absl::Status Recall(const std::string& heading, uint64_t& results_end, uint64_t& progress_end);

  std::string path_;
  Descriptor results_;
  Descriptor progress_;
  std::vector<Entry> entries_;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_OUTPUT_FILE_H_
