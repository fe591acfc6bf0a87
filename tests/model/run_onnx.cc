// run_onnx MODE FILE.onnx...: prints a line of JSON for each file, with "outputs" or a "refusal".
//   fold    Evaluates a graph whose inputs are all constants.
//   lower   Makes layers of it, with the constant named "image" as the input, and runs them.
//   import  Imports a whole model, and gives no outputs.
#include <iostream>

#include "model/float_engine.h"
#include "model/import/onnx/cut_graph.h"
#include "model/import/onnx/evaluate.h"
#include "model/import/onnx/import.h"
#include "model/import/onnx/operators.h"
#include "model/import/onnx/read_model.h"
#include "system/status.h"
#include "tests/model/tensor_json.h"

namespace yolo::model::onnx {
namespace {

using Outputs = std::vector<Numbers>;

Outputs Fold(Model model) {
  for (const Node& node : model.nodes) {
    CheckKnown(node);
    Call call{node};
    for (const std::string& name : node.inputs) {
      call.known.push_back(model.constants.contains(name) ? &model.constants[name] : nullptr);
    }
    const Outputs made = Evaluate(call);
    for (size_t i = 0; i < std::min(made.size(), node.outputs.size()); ++i) {
      model.constants[node.outputs[i]] = made[i];
    }
  }
  Outputs outputs;
  for (const std::string& name : model.outputs) {
    Require(model.constants.contains(name), "the output ", name, " is not worked out");
    outputs.push_back(model.constants[name]);
  }
  return outputs;
}

// Whatever is not one image or one row of features is a view of a single column.
Shape LayerShape(const Numbers& numbers) {
  const std::vector<int> dims(numbers.dims.begin(), numbers.dims.end());
  if (dims.size() == 4 && dims[0] == 1) return {dims[1], dims[2], dims[3]};
  return {static_cast<int>(numbers.size()), 1, 1};
}

absl::StatusOr<Outputs> Lower(Model model) {
  const Numbers image = model.constants.extract("image").mapped();
  Require(image.size() > 0, "an image cannot be empty");
  model.inputs = {{"image", image.dims, image.type}};
  Reals input(LayerShape(image));
  input.values = image.values;
  Outputs outputs;
  for (const std::string& name : std::vector(model.outputs)) {
    model.outputs = {name};
    ASSIGN_OR_RETURN(CutGraph cut, Cut(model, input.shape, {image.dims}, /*whole=*/true));
    std::vector<Reals> layers;
    RunFloat(cut.graph, input, [&](int, const Reals& output) { layers.push_back(output); });
    outputs.push_back(
        cut.tail.Run([&](Element at) { return layers[LayerOf(at)].values[IndexOf(at)]; }));
  }
  return outputs;
}

absl::StatusOr<Outputs> Run(const std::string& mode, const char* path) {
  if (mode == "import") {
    std::vector<std::string> notes;
    RETURN_IF_ERROR(ImportOnnx(path, std::nullopt, notes).status());
    return Outputs{};
  }
  ASSIGN_OR_RETURN(Model model, ReadModel(path));
  try {
    return mode == "fold" ? Fold(std::move(model)) : Lower(std::move(model));
  } catch (const Refusal& refusal) {
    return Invalid(refusal.what());
  }
}

}  // namespace
}  // namespace yolo::model::onnx

int main(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) {
    const auto outputs = yolo::model::onnx::Run(argv[1], argv[i]);
    nlohmann::json line = {{"outputs", nlohmann::json::array()}};
    if (outputs.ok()) {
      for (const auto& output : *outputs) {
        line["outputs"].push_back(yolo::testing::TensorJson(output.dims, output.values));
      }
    } else {
      line = {{"refusal", absl::StrCat(outputs.status().message())}};
    }
    // Flushed, so that the lines before a crash tell which file caused it.
    std::cout << line << "\n" << std::flush;
  }
}
