#ifndef YOLO_MODEL_IMPORT_ONNX_RECOGNISE_HEAD_H_
#define YOLO_MODEL_IMPORT_ONNX_RECOGNISE_HEAD_H_

#include "absl/status/status.h"
#include "model/import/onnx/cut_graph.h"

namespace yolo::model::onnx {

// Gives `network`, whose layers and input size are set, the head that does what `tail` does, and
// numbers its classes.
//
// Exporters spell box decoding in many ways, so the nodes are not matched against patterns. A few
// objects are planted in the last layers' outputs, and a head is accepted only if it finds the same
// boxes and scores as the tail. Anchors are read off the same run.
absl::Status RecogniseHead(Tail& tail, Network& network);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_RECOGNISE_HEAD_H_
