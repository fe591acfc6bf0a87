#include "device/compiler/tensors.h"

namespace yolo::device::compiler {
namespace {

// Calls body(code, byte of the tensors) for each of the layer's codes.
template <typename Tensor, typename Body>
void ForEachCode(Tensor& codes, const Layout& layout, int layer, int image, const Body& body) {
  auto code = codes.values.begin();
  for (int c = 0; c < codes.shape.channels; ++c) {
    for (int y = 0; y < codes.shape.height; ++y) {
      for (int x = 0; x < codes.shape.width; ++x)
        body(*code++, layout.ByteOf({layer, c}, image, y, x));
    }
  }
}

}  // namespace

void WriteFrame(const Layout& layout, int image, const image::Frame& frame,
                std::span<uint8_t> tensors) {
  const Plane& plane = layout.planes[0];
  const int side = layout.folded ? 2 : 1;
  const int channels = static_cast<int>(layout.homes[0].size());
  const int code_bytes = layout.wide ? 2 : 1;
  const int pixel_bytes = plane.words * layout.core.word_bytes;
  std::fill_n(&tensors[layout.ByteOf({0, 0}, image, 0, 0)], plane.pixels() * pixel_bytes, 0);
  const uint8_t* from = frame.pixels.data();
  for (int y = 0; y < plane.height * side; ++y) {
    uint8_t* row = &tensors[layout.ByteOf({0, 0}, image, y, 0)];
    for (int x = 0; x < plane.width; ++x, row += pixel_bytes) {
      for (int i = 0; i < side; ++i, from += image::Frame::kBytesPerPixel) {
        for (int c = 0; c < channels; ++c) row[(i * channels + c) * code_bytes] = from[c];
      }
    }
  }
}

model::Codes ReadLayer(const model::Network& network, const Layout& layout, int layer, int image,
                       std::span<const uint8_t> tensors) {
  model::Codes codes(network.layers[layer].shape);
  ForEachCode(codes, layout, layer, image, [&](int32_t& code, int64_t at) {
    code = layout.wide ? static_cast<int16_t>(tensors[at] | tensors[at + 1] << 8) : tensors[at];
  });
  return codes;
}

void RunHostLayer(const model::Plan& plan, const Layout& layout, int layer,
                  std::span<uint8_t> tensors) {
  std::vector<model::Codes> inputs(layer);
  for (int image = 0; image < layout.batch; ++image) {
    for (const int input : plan.network.layers[layer].inputs) {
      inputs[input] = ReadLayer(plan.network, layout, input, image, tensors);
    }
    const model::Codes codes = RunReferenceLayer(plan, layer, inputs);
    ForEachCode(codes, layout, layer, image, [&](int32_t code, int64_t at) {
      std::memcpy(&tensors[at], &code, layout.wide ? 2 : 1);
    });
  }
}

std::vector<hls::ChannelHome> HeadHomes(const model::HeadTables& head, const Layout& layout) {
  std::vector<hls::ChannelHome> homes;
  for (const model::ChannelRef& source : head.sources) {
    const int64_t first = layout.ByteOf(source, 0, 0, 0);
    homes.push_back({static_cast<uint32_t>(first),
                     static_cast<uint32_t>(layout.ByteOf(source, 1, 0, 0) - first),
                     static_cast<uint32_t>(layout.ByteOf(source, 0, 0, 1) - first)});
  }
  return homes;
}

}  // namespace yolo::device::compiler
