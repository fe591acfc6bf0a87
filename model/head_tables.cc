#include "model/head_tables.h"

namespace yolo::model {

HeadTables::HeadTables(const Network& network) {
  spec.kind = network.head.kind;
  spec.frame_width = network.input.width;
  spec.frame_height = network.input.height;
  spec.classes = static_cast<int>(network.labels.size());
  spec.top_k = network.head.top_k;
  for (const HeadOutput& output : network.head.outputs) {
    const Shape& shape = network.layers[output.layers[0]].shape;
    hls::Grid& grid = spec.grid[spec.grids++];
    grid = {shape.width, shape.height, static_cast<int>(sources.size()), output.xy_scale};
    const Anchor cell{spec.frame_width * hls::kSubpixels / shape.width,
                      spec.frame_height * hls::kSubpixels / shape.height};
    for (const Anchor& anchor : output.anchors.empty() ? std::vector{cell} : output.anchors) {
      grid.anchor_width[grid.anchors] = anchor.width;
      grid.anchor_height[grid.anchors++] = anchor.height;
    }
    for (const int layer : output.layers) {
      for (int c = 0; c < network.layers[layer].shape.channels; ++c) sources.push_back({layer, c});
    }
  }
}

HeadTables::HeadTables(const Plan& plan) : HeadTables(plan.network) {
  for (const auto [layer, c] : sources) {
    scales.push_back({plan.layers[layer].zero_points[c], plan.layers[layer].logit_steps[c]});
  }
}

hls::Options PlacedOptions(hls::Options options, const image::Frame& frame) {
  options.x = {frame.x.original, frame.x.offset, frame.x.resized};
  options.y = {frame.y.original, frame.y.offset, frame.y.resized};
  return options;
}

}  // namespace yolo::model
