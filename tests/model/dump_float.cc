// dump_float MODEL.onnx|MODEL.cfg IMAGE [WIDTH HEIGHT]: imports a model, runs it in float and
// prints JSON: the input tensor, the head's layers, and the best boxes that the integer head makes
// of them.
#include <iostream>

#include "image/prepare.h"
#include "model/float_engine.h"
#include "model/import/darknet_weights.h"
#include "model/import/onnx/import.h"
#include "model/import/simplify.h"
#include "system/files.h"
#include "system/status.h"
#include "tests/model/tensor_json.h"

namespace yolo::model {
namespace {

using Json = nlohmann::json;

absl::StatusOr<Graph> Import(std::filesystem::path path, std::optional<image::Size> size) {
  std::vector<std::string> notes;
  if (path.extension() == ".onnx") return ImportOnnx(path, size, notes);
  ASSIGN_OR_RETURN(const DarknetCfg cfg, ReadDarknetCfg(path, size));
  ASSIGN_OR_RETURN(Graph graph, WithWeights(cfg, path.replace_extension(".weights")));
  return Simplify(std::move(graph));
}

Json ToJson(const Reals& tensor) {
  const auto [channels, height, width] = tensor.shape;
  return testing::TensorJson({1, channels, height, width}, tensor.values);
}

// Rows of left, top, right, bottom, score and class, in the frame's pixels. None is suppressed, and
// the canvas is so large that none is clipped.
Json BestBoxes(const Network& network, const std::vector<Reals>& outputs) {
  constexpr int kMargin = 16384;
  constexpr hls::Extent kCanvas{3 * kMargin, -kMargin, 3 * kMargin};
  const hls::Options options{hls::kOne / 1000, hls::kOne, 100, kCanvas, kCanvas};
  const auto pixels = [](double subpixels) { return subpixels / hls::kSubpixels - kMargin; };
  Json rows = Json::array();
  for (const auto& [box, score, class_id] : DetectFloat(network, outputs, options)) {
    rows.push_back({pixels(box.left), pixels(box.top), pixels(box.right), pixels(box.bottom),
                    static_cast<double>(score) / hls::kOne, class_id});
  }
  return rows;
}

absl::Status Dump(const char* model, const char* picture, std::optional<image::Size> size) {
  ASSIGN_OR_RETURN(const Graph graph, Import(model, size));
  const Network& network = graph.network;
  ASSIGN_OR_RETURN(const std::string encoded, ReadFile(picture, UINT32_MAX));
  ASSIGN_OR_RETURN(const image::Frame frame, image::Prepare(encoded, network.input));
  Json dump = {{"head", HeadName(network.head.kind)}, {"labels", network.labels}};
  const std::vector<Reals> outputs = RunFloat(graph, frame, [&](int layer, const Reals& output) {
    if (layer == 0) dump["input"] = ToJson(output);
  });
  for (const int layer : network.head.Layers()) {
    dump["outputs"].push_back(Json::array({network.layers[layer].name, ToJson(outputs[layer])}));
  }
  dump["boxes"] = BestBoxes(network, outputs);
  std::cout << dump << "\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace yolo::model

int main(int argc, char** argv) {
  if (argc != 3 && argc != 5) return 2;
  std::optional<yolo::image::Size> size;
  if (argc == 5) size = {std::stoi(argv[3]), std::stoi(argv[4])};
  const absl::Status status = yolo::model::Dump(argv[1], argv[2], size);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
