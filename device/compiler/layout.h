// Where every tensor lies in a card's memory.
//
// A plane holds up to 16 channels, as [image][row][column][word]. A concatenation or a slice has no
// planes of its own: its channels are wherever its inputs' are.
#ifndef YOLO_DEVICE_COMPILER_LAYOUT_H_
#define YOLO_DEVICE_COMPILER_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "kernels/core/shape.h"
#include "model/plan.h"

namespace yolo::device::compiler {

constexpr int Ceil(int64_t count, int64_t size) {
  return static_cast<int>((count + size - 1) / size);
}
constexpr int Floor(int value, int size) { return (value - (value < 0 ? size - 1 : 0)) / size; }

struct Plane {
  int64_t address = 0;  // In words.
  int words = 0;        // For each pixel.
  int height = 0;
  int width = 0;

  int64_t pixels() const { return int64_t{height} * width; }
  int64_t PixelAt(int image, int y, int x = 0) const {
    return image * pixels() + int64_t{y} * width + x;
  }
  int64_t AddressOf(int64_t pixel) const { return address + pixel * words; }
};

struct Home {
  int plane = 0;
  int slot = 0;  // Among the codes of a pixel.
};

struct Layout {
  // `plan` must be valid.
  Layout(const model::Plan& plan, const core::CoreShape& shape, int images);

  int word_channels() const { return core.WordChannels(wide); }
  Home HomeOf(const model::ChannelRef& channel) const {
    return homes[channel.layer][channel.channel];
  }
  bool IsFolded(int layer) const { return layer == 0 && folded; }
  // In a folded input, where the pixel at (y, x) has the channel whose first pixel is in `slot`.
  int FoldedSlot(int slot, int y, int x) const {
    return slot + ((y & 1) * 2 + (x & 1)) * static_cast<int>(homes[0].size());
  }
  // For the whole batch, up to where the next plane may start.
  int64_t WordsOf(const Plane& plane) const;
  int64_t ByteOf(const model::ChannelRef& channel, int image, int y, int x) const;

  core::CoreShape core;
  int batch;
  bool wide;
  // Each 2x2 block of the frame is stored as one pixel, so that three channels fill most of a word.
  bool folded;
  std::vector<Plane> planes;
  std::vector<std::vector<Home>> homes;  // [layer][channel]
  int64_t words = 0;                     // Memory is reused once nothing will read it again.
};

constexpr bool IsView(const model::Layer& layer) {
  return layer.op == model::Op::kConcat || layer.op == model::Op::kSlice;
}

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_LAYOUT_H_
