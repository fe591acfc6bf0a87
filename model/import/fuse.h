#ifndef YOLO_MODEL_IMPORT_FUSE_H_
#define YOLO_MODEL_IMPORT_FUSE_H_

#include "model/graph.h"

namespace yolo::model {

// Merges each 2x2 max-pool into the convolution before it, where Layer::pooled allows that and
// nothing else reads the convolution. The result is unchanged; the larger tensor is never stored.
Graph FusePools(Graph graph);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_FUSE_H_
