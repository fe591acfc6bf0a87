#ifndef YOLO_MODEL_IMPORT_ONNX_CUT_GRAPH_H_
#define YOLO_MODEL_IMPORT_ONNX_CUT_GRAPH_H_

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "model/graph.h"
#include "model/import/onnx/node.h"
#include "model/import/onnx/view.h"

namespace yolo::model::onnx {

// Bounds the time that a file can take: nodes may read much and make little, or fail only late.
constexpr int64_t kMaxReadValues = int64_t{1} << 30;

// The nodes between the last layers and a model's first output: its box decoding or its softmax.
struct Tail {
  // The output, for the layers' values that `value_of` gives. Throws a Refusal, also once its runs
  // together have been too much work.
  Numbers Run(absl::FunctionRef<float(Element)> value_of);

  std::map<std::string, View> views;  // What it reads of the layers. All are plain.
  std::map<std::string, Numbers> constants;
  std::vector<Node> nodes;
  std::string output;
  int64_t read_budget = kMaxReadValues;
};

struct CutGraph {
  Graph graph;  // Only layers, unfused. Some may be unused.
  Tail tail;
};

// Makes layers of all that can be. `input` views layer 0, of `shape`, as the model's input. With
// `whole`, nothing is left to the tail. A failure lists every node at fault, one to a line.
absl::StatusOr<CutGraph> Cut(Model model, const Shape& shape, const View& input,
                             bool whole = false);

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_CUT_GRAPH_H_
