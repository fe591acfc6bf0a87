#include "model/head_tables.h"

namespace yolo::model {

HeadTables::HeadTables(const Plan& plan) {
  const Network& network = plan.network;
  spec.frame_width = network.input.width;
  spec.frame_height = network.input.height;
  spec.classes = static_cast<int>(network.labels.size());
  spec.top_k = network.head.top_k;
  for (const HeadOutput& output : network.head.outputs) {
    const Shape& shape = network.layers[output.layer].shape;
    hls::Grid& grid = spec.grid[spec.grids++];
    grid = {shape.width, shape.height, static_cast<int>(scales.size()), output.xy_scale};
    for (const Anchor& anchor : output.anchors) {
      grid.anchor_width[grid.anchors] = anchor.width;
      grid.anchor_height[grid.anchors++] = anchor.height;
    }
    const IntegerLayer& integers = plan.layers[output.layer];
    for (int c = 0; c < shape.channels; ++c) {
      scales.push_back({integers.zero_points[c], integers.logit_steps[c]});
      sources.push_back({output.layer, c});
    }
  }
}

hls::Options PlacedOptions(hls::Options options, const image::Frame& frame) {
  options.x = {frame.x.original, frame.x.offset, frame.x.resized};
  options.y = {frame.y.original, frame.y.offset, frame.y.resized};
  return options;
}

}  // namespace yolo::model
