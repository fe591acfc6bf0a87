// An ONNX model as plain data. Accessors throw a Refusal where the file lacks what they need.
#ifndef YOLO_MODEL_IMPORT_ONNX_NODE_H_
#define YOLO_MODEL_IMPORT_ONNX_NODE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/import/onnx/array.h"

namespace yolo::model::onnx {

struct Node {
  // 'node "NAME" (TYPE)', safe to print.
  std::string Title() const;

  // Whether it has that attribute, which must then be numeric.
  bool Has(const std::string& attribute) const;
  int64_t Integer(const std::string& attribute, std::optional<int64_t> fallback = {}) const;
  Dims Integers(const std::string& attribute, const Dims& fallback) const;
  float Real(const std::string& attribute, float fallback) const;
  std::string Word(const std::string& attribute, const std::string& fallback) const;

  std::string name;  // Its first output's, if it has none of its own.
  std::string type;  // After its domain and a dot, if that is not the standard one.
  int opset = 0;
  std::vector<std::string> inputs;  // An omitted one is empty.
  std::vector<std::string> outputs;
  // The attributes. One of a kind that no supported operator takes is an empty word.
  std::map<std::string, Numbers> numbers;
  std::map<std::string, std::string> words;
};

// A node, with those of its inputs whose values are known.
struct Call {
  // Null if input `index` is omitted.
  const Numbers* Optional(size_t index) const;
  const Numbers& Known(size_t index) const;
  // A list that older opsets give as an attribute and newer ones as an input.
  std::optional<Dims> List(const std::string& attribute, size_t index) const;

  const Node& node;
  std::vector<const Numbers*> known;  // Parallel to the node's inputs.
};

struct Input {
  std::string name;
  Dims dims;  // 0 where the length is left open.
  Type type = Type::kReal;
};

struct Model {
  std::vector<Input> inputs;  // Those that have no constant.
  std::vector<std::string> outputs;
  std::map<std::string, Numbers> constants;
  std::vector<Node> nodes;  // Each after those that it reads.
  std::map<std::string, std::string> metadata;
};

}  // namespace yolo::model::onnx

#endif  // YOLO_MODEL_IMPORT_ONNX_NODE_H_
