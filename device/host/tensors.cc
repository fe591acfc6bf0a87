#include "device/host/tensors.h"

#include <bit>
#include <cstring>
#include <map>

#include "image/vectorized.h"

namespace yolo::device::host {
namespace {

constexpr int kFrameBytes = image::Frame::kBytesPerPixel;

// Most networks' input: each 2x2 block of colour pixels becomes twelve bytes and four zeros.
YOLO_VECTORIZED void FoldRows(const uint8_t* __restrict upper, const uint8_t* __restrict lower,
                              int blocks, uint8_t* __restrict out) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using Halves = uint64_t __attribute__((vector_size(16)));
  constexpr int kBlockBytes = 2 * kFrameBytes;
  // The frame has left the caches since it was made, and its two streams confuse the prefetcher.
  const ptrdiff_t ahead = 2 * (lower - upper);
  for (int i = 0; i < blocks;
       ++i, upper += kBlockBytes, lower += kBlockBytes, out += sizeof(Bytes)) {
    if (i % 8 == 0) {
      __builtin_prefetch(upper + ahead);
      __builtin_prefetch(lower + ahead);
    }
    uint64_t above = 0;
    uint64_t below = 0;
    std::memcpy(&above, upper, kBlockBytes);
    std::memcpy(&below, lower, kBlockBytes);
    const auto block = std::bit_cast<Bytes>(Halves{above, below});
    const Bytes word =
        __builtin_shufflevector(block, block, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0) &
        std::bit_cast<Bytes>(Halves{UINT64_MAX, UINT32_MAX});
    std::memcpy(out, &word, sizeof word);
  }
}

}  // namespace

std::vector<Range> RangesOf(const compiler::Layout& layout, const std::vector<int>& layers) {
  std::map<int64_t, int64_t> sizes;
  for (const int layer : layers) {
    for (const compiler::Home& home : layout.homes[layer]) {
      const compiler::Plane& plane = layout.planes[home.plane];
      sizes[plane.address * layout.core.word_bytes] =
          layout.WordsOf(plane) * layout.core.word_bytes;
    }
  }
  std::vector<Range> ranges;
  for (const auto& [first, size] : sizes) {
    if (ranges.empty() || ranges.back().first + ranges.back().size != first)
      ranges.push_back({first, 0});
    ranges.back().size += size;
  }
  return ranges;
}

void WriteFrame(const compiler::Layout& layout, int image, const uint8_t* pixels,
                std::span<uint8_t> tensors) {
  const compiler::Plane& plane = layout.planes[0];
  const int side = layout.folded ? 2 : 1;
  const int channels = static_cast<int>(layout.homes[0].size());
  const int code_bytes = layout.wide ? 2 : 1;
  const int pixel_bytes = plane.words * layout.core.word_bytes;
  uint8_t* const start = &tensors[layout.ByteOf({0, 0}, image, 0, 0)];
  if (layout.folded && channels == 3 && !layout.wide) {
    const ptrdiff_t row_bytes = 2 * plane.width * kFrameBytes;
    for (int y = 0; y < plane.height; ++y, pixels += 2 * row_bytes) {
      FoldRows(pixels, pixels + row_bytes, plane.width, start + plane.PixelAt(0, y) * pixel_bytes);
    }
    return;
  }
  std::fill_n(start, plane.pixels() * pixel_bytes, 0);
  for (int y = 0; y < plane.height * side; ++y) {
    uint8_t* row = &tensors[layout.ByteOf({0, 0}, image, y, 0)];
    for (int x = 0; x < plane.width; ++x, row += pixel_bytes) {
      for (int i = 0; i < side; ++i, pixels += kFrameBytes) {
        for (int c = 0; c < channels; ++c) row[(i * channels + c) * code_bytes] = pixels[c];
      }
    }
  }
}

model::Codes ReadLayer(const model::Network& network, const compiler::Layout& layout, int layer,
                       int image, std::span<const uint8_t> tensors) {
  model::Codes codes(network.layers[layer].shape);
  auto code = codes.values.begin();
  for (int c = 0; c < codes.shape.channels; ++c) {
    for (int y = 0; y < codes.shape.height; ++y) {
      for (int x = 0; x < codes.shape.width; ++x) {
        const int64_t at = layout.ByteOf({layer, c}, image, y, x);
        *code++ =
            layout.wide ? static_cast<int16_t>(tensors[at] | tensors[at + 1] << 8) : tensors[at];
      }
    }
  }
  return codes;
}

}  // namespace yolo::device::host
