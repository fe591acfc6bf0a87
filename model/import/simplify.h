#ifndef YOLO_MODEL_IMPORT_SIMPLIFY_H_
#define YOLO_MODEL_IMPORT_SIMPLIFY_H_

#include "model/graph.h"

namespace yolo::model {

// The same function in fewer and cheaper layers. It drops those that the head does not depend on,
// folds scales, activations and 2x2 pools into the layer before, and takes a global average before
// a 1x1 convolution rather than after it.
Graph Simplify(Graph graph);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_SIMPLIFY_H_
