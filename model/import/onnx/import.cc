#include "model/import/onnx/import.h"

#include <algorithm>

#include "model/import/onnx/metadata.h"
#include "model/import/onnx/read_model.h"
#include "model/import/onnx/recognise_head.h"
#include "model/import/simplify.h"
#include "model/import/text_lines.h"
#include "model/shapes.h"
#include "system/status.h"

namespace yolo::model {
namespace onnx {
namespace {

using Metadata = std::map<std::string, std::string>;

constexpr int kYoloPadding = 114;

bool IsChannels(int64_t length) { return length == 1 || length == 3; }
bool ChannelsLast(const Input& input) { return !IsChannels(input.dims[1]); }

absl::StatusOr<image::FrameFormat> InputFormat(Model& model, std::optional<image::Size> size) {
  if (model.inputs.size() != 1) {
    return Invalid("it has ", model.inputs.size(), " inputs, but must take only an image");
  }
  const Input& input = model.inputs[0];
  const Dims& dims = input.dims;
  if (dims.size() != 4 || dims[0] > 1 || !IsChannels(dims[ChannelsLast(input) ? 3 : 1])) {
    return Invalid("its input is ", Text(dims), ", but must be one image of 1 or 3 channels. ",
                   "Export it with a batch of 1, or a dynamic one.");
  }
  const int rows = ChannelsLast(input) ? 1 : 2;
  const auto side = [&](int axis) {
    return static_cast<int>(std::min<int64_t>(dims[axis], INT32_MAX));
  };
  const image::Size fixed{side(rows + 1), side(rows)};
  if (!size && fixed.width > 0 && fixed.height > 0) size = fixed;
  if (!size) size = ParseImageSize(model.metadata["imgsz"]);
  // YOLOv5 records its stride but not its size, which is nearly always this.
  if (!size && model.metadata.contains("stride")) size = {640, 640};
  if (!size) return Invalid("it leaves the input's size open. Give one, as in --size 640x640.");
  if ((fixed.width > 0 && fixed.width != size->width) ||
      (fixed.height > 0 && fixed.height != size->height)) {
    return Invalid("it was exported for ", fixed.width, "x", fixed.height, ". Export it again for ",
                   size->width, "x", size->height, ", or with a dynamic size.");
  }
  return image::FrameFormat{size->width, size->height, side(ChannelsLast(input) ? 3 : 1)};
}

// The scale of a network's own first step, if it normalises pixels itself.
std::optional<float> OwnInputScale(const Graph& graph) {
  const Layer& first = graph.network.layers[1];
  if (first.op != Op::kAdd) return std::nullopt;
  return graph.layers[1].weights[0];
}

void ChoosePreprocessing(const Input& input, Metadata& metadata, Graph& graph) {
  Network& network = graph.network;
  image::FrameFormat& format = network.input;
  const hls::HeadKind kind = network.head.kind;
  const std::optional<float> own_scale = OwnInputScale(graph);
  const bool takes_bytes = input.type != Type::kReal || kind == hls::HeadKind::kYolox ||
                           (own_scale && std::abs(*own_scale) < 0.1);
  network.normalisation.deviation.fill(takes_bytes ? 1 : 255);
  if (kind != hls::HeadKind::kClassifier) {
    format.pad_value = kYoloPadding;
    format.bgr = kind == hls::HeadKind::kYolox && format.channels == 3;
    format.fit = kind == hls::HeadKind::kYolox ? image::Fit::kTopLeft : image::Fit::kLetterbox;
  } else if (metadata["task"] == "classify") {
    format.fit = image::Fit::kCrop;
  } else if (format.channels == 3) {
    format.fit = image::Fit::kInnerCrop;
    // ImageNet's, which torchvision and timm train with.
    if (!takes_bytes && !own_scale) {
      network.normalisation = {{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}};
    }
  }
}

absl::StatusOr<Graph> Import(Model model, std::optional<image::Size> size,
                             std::vector<std::string>& notes) {
  Metadata metadata = model.metadata;
  if (const std::string& task = metadata["task"];
      !task.empty() && task != "detect" && task != "classify") {
    return Invalid("its task is ", Quoted(task),
                   ", but only detectors and classifiers are supported");
  }
  ASSIGN_OR_RETURN(const image::FrameFormat format, InputFormat(model, size));
  ASSIGN_OR_RETURN(const Layer frame, InputLayer(format));
  const Input input = model.inputs[0];
  View view{.dims = {1, format.channels, format.height, format.width}};
  if (ChannelsLast(input)) view = WithElements(view, Transposed(ElementsOf(view), {0, 2, 3, 1}));
  if (model.outputs.size() > 1) {
    notes.push_back("only the first output, " + Quoted(model.outputs[0]) + ", is used");
  }

  ASSIGN_OR_RETURN(CutGraph cut, Cut(std::move(model), frame.shape, view));
  cut.graph.network.input = format;
  RETURN_IF_ERROR(RecogniseHead(cut.tail, cut.graph.network));
  Graph graph = Simplify(std::move(cut.graph));
  RETURN_IF_ERROR(Validate(graph.network));
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    if (graph.layers[i].finite()) continue;
    return Invalid("layer ", graph.network.layers[i].name,
                   ": the scales after it make a weight overflow. ",
                   "The file is damaged, or training diverged.");
  }
  ChoosePreprocessing(input, metadata, graph);
  if (std::vector<std::string> names = ParseNames(metadata["names"]);
      names.size() == graph.network.labels.size()) {
    graph.network.labels = std::move(names);
  } else if (!metadata["names"].empty()) {
    notes.emplace_back("the names in its metadata do not fit its classes");
  }
  return graph;
}

}  // namespace
}  // namespace onnx

absl::StatusOr<Graph> ImportOnnx(const std::filesystem::path& path, std::optional<image::Size> size,
                                 std::vector<std::string>& notes) try {
  ASSIGN_OR_RETURN(onnx::Model model, onnx::ReadModel(path));
  absl::StatusOr<Graph> graph = onnx::Import(std::move(model), size, notes);
  RETURN_IF_ERROR(About(path.string(), graph.status()));
  return graph;
} catch (const onnx::Refusal& refusal) {
  return Invalid(path.string(), ": ", refusal.what());
}

}  // namespace yolo::model
