// Fills in the numbers that a Darknet cfg leaves open.
#ifndef YOLO_MODEL_IMPORT_DARKNET_WEIGHTS_H_
#define YOLO_MODEL_IMPORT_DARKNET_WEIGHTS_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/import/darknet_cfg.h"

namespace yolo::model {

// Folds batch norm. The file must have exactly the size that `cfg` calls for, and finite numbers.
absl::StatusOr<Graph> WithWeights(const DarknetCfg& cfg, const std::filesystem::path& path);

// The same noise on every machine, scaled so that activations neither fade nor grow.
Graph WithRandomWeights(const DarknetCfg& cfg);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_DARKNET_WEIGHTS_H_
