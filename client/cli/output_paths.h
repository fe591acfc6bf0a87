#ifndef YOLO_CLIENT_CLI_OUTPUT_PATHS_H_
#define YOLO_CLIENT_CLI_OUTPUT_PATHS_H_

#include <filesystem>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cli/inputs.h"

namespace yolo::client {

struct OutputPath {
  std::filesystem::path path;
  bool renamed = false;
};

// A path in `folder` for each input: `name_for` its name, unless that is an input itself, by any
// link, or is taken by an earlier one. Then "dog.jpg" becomes "dog.detected.jpg", or
// "dog.detected-2.jpg" and so on. Names that differ only in case count as the same, as they are on
// a memory card.
std::vector<OutputPath> ChooseOutputPaths(
    const std::vector<Input>& inputs, const std::filesystem::path& folder,
    absl::FunctionRef<std::filesystem::path(std::filesystem::path)> name_for);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_OUTPUT_PATHS_H_
