// Every word of the input is one input of a single tap, and each lane takes one image of the batch.
// So up to a lane's worth of images cost no more than one.
#include "device/compiler/lower.h"

namespace yolo::device::compiler {
namespace {

// [plane][pixel][word]
std::vector<core::WeightRow> WeightRows(const Lowering& in, int group,
                                        const Lowering::Sources& sources) {
  const int pixels = in.Taps();
  const int channels = in.layout.word_channels();
  std::vector<core::WeightRow> rows(static_cast<size_t>(sources.words) * pixels);
  for (int c = in.FirstChannel(group); c < in.EndChannel(group); ++c) {
    for (int term = 0; term < in.Terms(); term += pixels) {
      const auto [from, slot] = in.PlaceOf(c, term);
      const int words = in.layout.planes[from.plane].words;
      core::WeightRow* row =
          &rows[static_cast<size_t>(sources.first_words.at(from)) * pixels + slot / channels];
      for (const int16_t weight : std::span(in.Weights(c) + term, pixels)) {
        (*std::exchange(row, row + words))[slot % channels][c % core::kPlaneChannels] = weight;
      }
    }
  }
  return rows;
}

// Inputs from `begin` to before `end`, laid out [input][image].
std::vector<Load> Loads(const Lowering& in, const Lowering::Sources& sources, int64_t begin,
                        int64_t end, int first_image, int images) {
  std::vector<Load> loads;
  for (const auto& [source, first_word] : sources.first_words) {
    const int index = source.plane;
    const Plane& plane = in.layout.planes[index];
    const int64_t start = first_word * plane.pixels();
    const int64_t from = std::max(begin, start);
    const int64_t to = std::min(end, start + plane.words * plane.pixels());
    if (from >= to) continue;
    loads.push_back({index,
                     plane.PixelAt(first_image + images, 0),
                     {.address = plane.AddressOf(plane.PixelAt(first_image, 0)) + from - start,
                      .rows = images,
                      .row_words = to - from,
                      .row_stride = plane.words * plane.pixels(),
                      .words = 1,
                      .phases = 1,
                      .at = (from - begin) * images,
                      .row_pitch = 1,
                      .column_pitch = images}});
  }
  return loads;
}

}  // namespace

void LowerDense(const Lowering& in) {
  const core::CoreShape& core = in.layout.core;
  const int most = std::min(core.weight_rows / 2, core.activation_words() / 2 / core.lanes);
  Lowering::Sources sources;
  int64_t first_key = 0;
  for (int group = 0; group < in.groups(); ++group) {
    const Lowering::Sources before = std::exchange(sources, in.SourcesOf(group));
    const std::vector<core::WeightRow> rows = WeightRows(in, group, sources);
    if (sources != before) first_key = in.emitter.NewKeys(std::ssize(rows) * in.layout.batch);
    Pass pass = in.StartPass(group);
    pass.taps = in.PlainTap();
    for (int image = 0; image < in.layout.batch; image += core.lanes) {
      const int images = std::min(core.lanes, in.layout.batch - image);
      pass.first_pixel = image;
      pass.end_pixel = image + images;
      for (int64_t begin = 0; begin < std::ssize(rows); begin += most) {
        const int inputs = static_cast<int>(std::min<int64_t>(most, std::ssize(rows) - begin));
        pass.block_key = first_key + begin * in.layout.batch + image;
        pass.block_words = inputs * images;
        pass.weights = in.constants.AddWeights(std::span(rows).subspan(begin, inputs));
        core::Compute& compute = pass.compute;
        compute.inputs = inputs;
        compute.taps = 1;
        compute.input_pitch = compute.pitch = compute.width = compute.pixels = images;
        compute.partial = begin + inputs < std::ssize(rows) ? 1 : 0;
        in.emitter.Emit(pass,
                        [&] { return Loads(in, sources, begin, begin + inputs, image, images); });
      }
    }
  }
}

}  // namespace yolo::device::compiler
