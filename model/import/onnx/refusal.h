#ifndef YOLO_MODEL_IMPORT_ONNX_REFUSAL_H_
#define YOLO_MODEL_IMPORT_ONNX_REFUSAL_H_

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace yolo::model::onnx {

// Why one node or tensor cannot be used. Nearly every line that reads a file's numbers can meet
// one, so within this folder it is thrown. It is caught per node, and leaves as an absl::Status.
class Refusal : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Refusal(const Parts&... parts) : std::runtime_error(absl::StrCat(parts...)) {}
};

// An input is not of the kind that the node needs, perhaps only because an earlier node failed.
class WrongOperand : public Refusal {
 public:
  using Refusal::Refusal;
};

template <typename... Parts>
void Require(bool condition, const Parts&... reason) {
  if (!condition) throw Refusal(reason...);
}

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_REFUSAL_H_
