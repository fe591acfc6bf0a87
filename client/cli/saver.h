#ifndef YOLO_CLIENT_CLI_SAVER_H_
#define YOLO_CLIENT_CLI_SAVER_H_

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/inputs.h"
#include "client/cli/output_paths.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::client {

// Writes one file for each input into a folder. Thread-safe.
class Saver {
 public:
  enum class Kind {
    kPictures,  // The upright image with labelled boxes: JPEG for a JPEG's name, otherwise PNG.
    kLabels,    // A .txt file, as Darknet and Ultralytics train from.
  };

  // Makes the folder.
  static absl::StatusOr<Saver> Create(Kind kind, const std::filesystem::path& folder,
                                      const std::vector<Input>& inputs);

  absl::Status Save(size_t input, std::string_view encoded, const v1::DetectResponse& reply) const;

  const OutputPath& output(size_t input) const { return outputs_[input]; }

 private:
  Saver(Kind kind, std::vector<OutputPath> outputs) : kind_(kind), outputs_(std::move(outputs)) {}

  Kind kind_;
  std::vector<OutputPath> outputs_;
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_SAVER_H_
