// In both orders, a row of an output channel is every other pixel of one row of one input channel.
// So each row of a plane is a pass of its own, whose weights pick those rows out.
#include "device/compiler/lower.h"
#include "system/status.h"

namespace yolo::device::compiler {
namespace {

struct SourceRow {
  int plane;
  int y;

  auto operator<=>(const SourceRow&) const = default;
};

absl::Status LowerRow(const Lowering& in, int image, int y, int group, Pass pass) {
  const model::Layer& layer = in.layer();
  const model::Shape& shape = in.plan.network.InputShape(layer);
  const int width = layer.shape.width;
  const int channels = in.layout.word_channels();
  std::map<SourceRow, size_t> first_inputs;  // Each word of a row makes two: even and odd pixels.
  std::vector<core::WeightRow> rows;
  std::vector<Load> loads;
  for (int c = in.FirstChannel(group); c < in.EndChannel(group); ++c) {
    const int64_t from =
        SourceIndex(layer.op, shape, (int64_t{c} * layer.shape.height + y) * width);
    const auto [index, slot] =
        in.layout.HomeOf({layer.inputs[0], static_cast<int>(from / shape.pixels())});
    const SourceRow source{index, static_cast<int>(from % shape.pixels() / shape.width)};
    if (first_inputs.emplace(source, rows.size()).second) {
      const Plane& plane = in.layout.planes[index];
      loads.push_back({index,
                       plane.PixelAt(image, source.y + 1),
                       {.address = plane.AddressOf(plane.PixelAt(image, source.y)),
                        .rows = 1,
                        .row_words = plane.width * plane.words,
                        .words = plane.words,
                        .phases = 2,
                        .at = std::ssize(rows) * width,
                        .column_pitch = 1,
                        .phase_pitch = width,
                        .word_pitch = 2 * width}});
      rows.resize(rows.size() + 2 * plane.words);
    }
    rows[first_inputs[source] + slot / channels * 2 + from % 2][slot % channels]
        [c % core::kPlaneChannels] = Lowering::kCopyWeight;
  }

  pass.block_key = in.emitter.NewKeys(1);
  pass.block_words = static_cast<int>(rows.size()) * width;
  if (pass.block_words > in.layout.core.activation_words()) return Invalid("its rows are too long");
  pass.weights = in.constants.AddWeights(rows);
  pass.first_pixel = in.layout.planes[pass.plane].PixelAt(image, y);
  pass.end_pixel = pass.first_pixel + width;
  core::Compute& compute = pass.compute;
  compute.inputs = std::ssize(rows);
  compute.taps = 1;
  compute.input_pitch = compute.pitch = compute.width = compute.pixels = width;
  in.emitter.Emit(pass, [&] { return loads; });
  return absl::OkStatus();
}

}  // namespace

absl::Status LowerShuffle(const Lowering& in) {
  for (int group = 0; group < in.groups(); ++group) {
    Pass pass = in.StartPass(group);
    pass.taps = in.PlainTap();
    for (int image = 0; image < in.layout.batch; ++image) {
      for (int y = 0; y < in.layer().shape.height; ++y)
        RETURN_IF_ERROR(LowerRow(in, image, y, group, pass));
    }
  }
  return absl::OkStatus();
}

}  // namespace yolo::device::compiler
