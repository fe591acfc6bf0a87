// What the sections of a Darknet cfg mean.
#ifndef YOLO_MODEL_IMPORT_DARKNET_CFG_H_
#define YOLO_MODEL_IMPORT_DARKNET_CFG_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "image/geometry.h"
#include "model/graph.h"

namespace yolo::model {

// A layer whose numbers are in the weights file, in this order.
struct StoredLayer {
  int layer = 0;
  bool batch_norm = false;
  std::string where;  // "FILE:LINE" of its section.
};

struct DarknetCfg {
  std::filesystem::path path;
  Graph graph;  // Valid, but without the numbers of `stored`. Classes are labelled by number.
  std::vector<StoredLayer> stored;
  // Settings that Darknet would act on and the service replaces with its own. Show them.
  std::vector<std::string> notes;
};

// A failure lists the problems one to a line, each with its place. `size` replaces the input's.
absl::StatusOr<DarknetCfg> ReadDarknetCfg(const std::filesystem::path& path,
                                          std::optional<image::Size> size = {});

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_DARKNET_CFG_H_
