#include "model/import/onnx/recognise_head.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "model/float_engine.h"
#include "model/head_tables.h"
#include "model/shapes.h"
#include "system/status.h"

namespace yolo::model::onnx {
namespace {

using hls::HeadKind;
using Grids = std::vector<std::vector<int>>;  // Layers, by the size of their maps.

// Planted objects score above this, and everything else far below.
constexpr float kThreshold = 0.3F;
constexpr float kScoreTolerance = 0.002F;
// In cells. Files that were quantised elsewhere have rounded even the weights of their decoding.
constexpr float kBoxTolerance = 0.13F;
// Of the frame's longer side, in addition, where the grid and the strides are in 8 bits too.
constexpr float kRoundedGridTolerance = 0.02F;
constexpr int kMaxGuesses = 64;

struct Object {
  std::array<float, 4> box;  // Centre and size, in pixels.
  float score = 0;
  int class_id = 0;
};

struct Planted {
  int grid = 0;
  int anchor = 0;
  bool neutral = false;  // Its box's logits are all 0.
  std::array<float, 4> box_logits{};
};

// The layers' outputs with two objects on each anchor. `planted` lists them best first.
std::vector<Reals> Plant(const Network& network, std::vector<Planted>& planted) {
  const HeadTables tables(network);
  const hls::HeadSpec& spec = tables.spec;
  std::vector<Reals> outputs(network.layers.size());
  for (const int layer : network.head.Layers()) outputs[layer] = Reals(network.layers[layer].shape);
  const auto map = [&](int channel) {
    return outputs[tables.sources[channel].layer].channel(tables.sources[channel].channel);
  };
  const int box_channels = hls::BoxChannels(spec.kind);
  const int first_class = hls::FirstClass(spec.kind);
  for (int g = 0; g < spec.grids; ++g) {
    const hls::Grid& grid = spec.grid[g];
    const int cells = grid.width * grid.height;
    for (int anchor = 0; anchor < grid.anchors; ++anchor) {
      const int first = grid.first_channel + anchor * (first_class + spec.classes);
      for (int c = box_channels; c < first_class + spec.classes; ++c) {
        std::fill_n(map(first + c), cells, -12);
      }
      for (const int cell : std::set{0, cells * 2 / 3}) {
        const int number = static_cast<int>(planted.size());
        Planted& object = planted.emplace_back(Planted{g, anchor, cell == 0});
        for (int c = 0; !object.neutral && c < box_channels; ++c) {
          map(first + c)[cell] = std::sin(static_cast<float>(1 + 4 * c * c)) * (c < 4 ? 1.5F : 4);
          if (c < 4) object.box_logits[c] = map(first + c)[cell];
        }
        if (first_class > box_channels) map(first + box_channels)[cell] = 3;
        map(first + first_class + 7 * number % spec.classes)[cell] =
            2 - 2 * static_cast<float>(number) / static_cast<float>(number + 20);
      }
    }
  }
  return outputs;
}

// What the tail's output lists, best first, if it is laid out as that family's is.
std::vector<Object> ReadObjects(const Numbers& output, HeadKind kind, int classes) {
  if (output.rank() != 3) return {};
  const Numbers rows = kind == HeadKind::kYolov8 ? Transposed(output, {0, 2, 1}) : output;
  const int first_class = hls::HasObjectness(kind) ? 5 : 4;
  if (rows.dims[2] != (kind == HeadKind::kYolov10 ? 6 : first_class + classes)) return {};
  std::vector<Object> objects;
  for (int64_t at = 0; at < rows.size(); at += rows.dims[2]) {
    const float* row = &rows.values[at];
    if (kind == HeadKind::kYolov10) {
      if (!(row[4] > kThreshold && std::abs(row[5]) < hls::kMaxClasses)) continue;
      objects.push_back(
          {{(row[0] + row[2]) / 2, (row[1] + row[3]) / 2, row[2] - row[0], row[3] - row[1]},
           row[4],
           static_cast<int>(std::lround(row[5]))});
      continue;
    }
    for (int c = 0; c < classes; ++c) {
      const float score = row[first_class + c] * (first_class == 5 ? row[4] : 1);
      if (score > kThreshold) objects.push_back({{row[0], row[1], row[2], row[3]}, score, c});
    }
  }
  std::ranges::sort(objects, std::greater{}, &Object::score);
  return objects;
}

// What our head finds, best first, on a canvas so large that nothing is clipped.
std::vector<Object> FindObjects(const Network& network, const std::vector<Reals>& outputs,
                                float threshold) {
  constexpr int kMargin = 8192;
  constexpr hls::Extent kCanvas{3 * kMargin, -kMargin, 3 * kMargin};
  const hls::Options options{static_cast<int32_t>(threshold * hls::kOne), hls::kOne,
                             network.head.top_k, kCanvas, kCanvas};
  std::vector<Object> objects;
  for (const auto& [box, score, class_id] : DetectFloat(network, outputs, options)) {
    const auto pixels = [](int subpixels) {
      return static_cast<float>(subpixels) / hls::kSubpixels;
    };
    objects.push_back(
        {{pixels(box.left + box.right) / 2 - kMargin, pixels(box.top + box.bottom) / 2 - kMargin,
          pixels(box.right - box.left), pixels(box.bottom - box.top)},
         static_cast<float>(score) / hls::kOne,
         class_id});
  }
  return objects;
}

Numbers RunTail(Tail& tail, const std::vector<Reals>& outputs) {
  return tail.Run(
      [&](Element element) { return outputs[LayerOf(element)].values[IndexOf(element)]; });
}

bool Near(const std::array<float, 4>& a, const std::array<float, 4>& b, float tolerance) {
  return std::ranges::equal(a, b, [&](float x, float y) { return std::abs(x - y) <= tolerance; });
}

// Also fills in the anchors.
bool DetectsAlike(Tail& tail, Network& network) {
  std::vector<Planted> planted;
  const std::vector<Reals> outputs = Plant(network, planted);
  const HeadKind kind = network.head.kind;
  const std::vector<Object> theirs =
      ReadObjects(RunTail(tail, outputs), kind, static_cast<int>(network.labels.size()));
  if (theirs.size() != planted.size()) return false;
  for (size_t i = 0; hls::HasAnchors(kind) && i < planted.size(); ++i) {
    if (!planted[i].neutral) continue;
    const auto [x, y, width, height] = theirs[i].box;
    if (!(std::abs(width) + std::abs(height) < hls::kMaxBoxSide)) return false;
    network.head.outputs[planted[i].grid].anchors[planted[i].anchor] =
        Anchor::InPixels(width, height);
  }
  if (!ValidateHead(network).ok()) return false;

  const std::vector<Object> ours = FindObjects(network, outputs, kThreshold);
  if (ours.size() != planted.size()) return false;
  const bool rounded = std::ranges::count(tail.nodes, "QuantizeLinear", &Node::type) > 0;
  const int longer_side = std::max(network.input.width, network.input.height);
  const float slack = rounded ? kRoundedGridTolerance * static_cast<float>(longer_side) : 0;
  for (size_t i = 0; i < planted.size(); ++i) {
    const Shape& map = network.layers[network.head.outputs[planted[i].grid].layers[0]].shape;
    const float stride = static_cast<float>(network.input.width) / static_cast<float>(map.width);
    // YOLOX's exporter leaves boxes undecoded unless it is told otherwise.
    const bool undecoded =
        kind == HeadKind::kYolox && Near(theirs[i].box, planted[i].box_logits, 1e-3F);
    if (theirs[i].class_id != ours[i].class_id ||
        std::abs(theirs[i].score - ours[i].score) > kScoreTolerance ||
        !(undecoded || Near(theirs[i].box, ours[i].box, kBoxTolerance * stride + slack))) {
      return false;
    }
  }
  return true;
}

// The output may be logits, probabilities or their logarithms.
bool ClassifiesAlike(Tail& tail, const Network& network) {
  const int layer = network.head.outputs[0].layers[0];
  std::vector<Reals> outputs(network.layers.size());
  outputs[layer] = Reals(network.layers[layer].shape);
  std::vector<float>& logits = outputs[layer].values;
  for (size_t c = 0; c < logits.size(); ++c)
    logits[c] = 2 * std::sin(static_cast<float>(c * c + 1));
  const std::vector<float> theirs = RunTail(tail, outputs).values;
  if (theirs.size() != logits.size() || theirs.size() < 2) return false;
  const auto shifted = [&](float (*to_logit)(float)) {
    return std::ranges::equal(theirs, logits, [&](float value, float logit) {
      return std::abs(to_logit(value) - to_logit(theirs[0]) - (logit - logits[0])) < 1e-3;
    });
  };
  return shifted([](float value) { return value; }) ||
         shifted([](float value) { return std::log(value); });
}

// The layers that the tail reads, largest maps first.
Grids GridsOf(const Tail& tail, const Network& network) {
  std::map<int, std::set<int>, std::greater<>> by_pixels;
  for (const auto& [name, view] : tail.views) {
    int last = -1;
    for (const Element element : ElementsOf(view).values) {
      if (std::exchange(last, LayerOf(element)) == LayerOf(element)) continue;
      by_pixels[network.layers[last].shape.pixels()].insert(last);
    }
  }
  // Planting fills these layers whole, however little of them is read.
  int64_t values = 0;
  for (const auto& [pixels, layers] : by_pixels) {
    for (const int layer : layers) values += network.layers[layer].shape.size();
  }
  Count(Dims{values});
  Grids grids;
  for (const auto& [pixels, layers] : by_pixels) grids.emplace_back(layers.begin(), layers.end());
  return grids;
}

class Search {
 public:
  Search(Tail& tail, Network& network)
      : tail_(tail),
        network_(network),
        grids_(GridsOf(tail, network)),
        output_dims_(tail.Run([](Element) { return 0.0F; }).dims) {}

  const Dims& output_dims() const { return output_dims_; }

  bool Try(HeadKind kind) {
    if (grids_.empty()) return false;
    int channels = 0;
    for (const int layer : grids_[0]) channels += network_.layers[layer].shape.channels;
    if (kind != HeadKind::kClassifier && (output_dims_.size() != 3 || output_dims_[0] != 1))
      return false;
    const int64_t per_anchor =
        hls::HasAnchors(kind) ? std::max<int64_t>(output_dims_[2], 1) : channels;
    const int64_t classes = per_anchor - hls::FirstClass(kind);
    if (classes < 1 || classes > kMaxChannels) return false;
    network_.NumberClasses(static_cast<int>(classes));
    network_.head = {.kind = kind};
    for (const std::vector<int>& layers : grids_) {
      const std::vector<Anchor> anchors(hls::HasAnchors(kind) ? channels / per_anchor : 0, {1, 1});
      network_.head.outputs.push_back({layers, anchors});
    }
    guesses_ = 0;
    return ValidateHead(network_).ok() && TryOrders(0);
  }

 private:
  // Boxes, objectness and classes may come from a layer each. Their widths mostly tell which is
  // which.
  bool TryOrders(size_t grid) {
    const HeadKind kind = network_.head.kind;
    if (kind == HeadKind::kClassifier)
      return grids_[0].size() == 1 && ClassifiesAlike(tail_, network_);
    if (grid == grids_.size()) return ++guesses_ <= kMaxGuesses && DetectsAlike(tail_, network_);
    std::vector<int>& layers = network_.head.outputs[grid].layers;
    if (layers.size() == 1) return TryOrders(grid + 1);
    const auto width = [&](int layer) { return network_.layers[layer].shape.channels; };
    do {
      if (width(layers.front()) == hls::BoxChannels(kind) &&
          width(layers.back()) == std::ssize(network_.labels) && TryOrders(grid + 1)) {
        return true;
      }
    } while (std::ranges::next_permutation(layers).found);
    return false;
  }

  Tail& tail_;
  Network& network_;
  const Grids grids_;
  const Dims output_dims_;
  int guesses_ = 0;
};

}  // namespace

absl::Status RecogniseHead(Tail& tail, Network& network) try {
  Search search(tail, network);
  for (const HeadKind kind : {HeadKind::kClassifier, HeadKind::kYolov8, HeadKind::kYolov10,
                              HeadKind::kYolox, HeadKind::kYolov5, HeadKind::kYolo}) {
    if (search.Try(kind)) return absl::OkStatus();
  }
  return Invalid(
      "its first output, of ", Text(search.output_dims()),
      ", is not that of YOLOv5, YOLOX, YOLOv8, YOLOv10, YOLO11 or a classifier of up to ",
      hls::kMaxClasses,
      " classes. Export it with the exporter's default outputs, and give a detector a size that "
      "its strides divide.");
} catch (const Refusal& refusal) {
  return Invalid(refusal.what());
}

}  // namespace yolo::model::onnx
