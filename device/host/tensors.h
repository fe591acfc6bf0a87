// What the host writes to and reads from a card's tensors buffer.
#ifndef YOLO_DEVICE_HOST_TENSORS_H_
#define YOLO_DEVICE_HOST_TENSORS_H_

#include <span>
#include <vector>

#include "device/compiler/layout.h"
#include "model/reference.h"

namespace yolo::device::host {

// Bytes of the tensors.
struct Range {
  int64_t first;
  int64_t size;
};

// Where `layers` lie, for the whole batch. In order, with neighbours joined.
std::vector<Range> RangesOf(const compiler::Layout& layout, const std::vector<int>& layers);

// `pixels` are a Frame's.
void WriteFrame(const compiler::Layout& layout, int image, const uint8_t* pixels,
                std::span<uint8_t> tensors);

// Valid only from when the layer is complete until its last reader is.
model::Codes ReadLayer(const model::Network& network, const compiler::Layout& layout, int layer,
                       int image, std::span<const uint8_t> tensors);

}  // namespace yolo::device::host

#endif  // YOLO_DEVICE_HOST_TENSORS_H_
