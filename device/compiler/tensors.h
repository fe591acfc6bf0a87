// The host's part in running a Program: what it writes to and reads from the tensors buffer.
#ifndef YOLO_DEVICE_COMPILER_TENSORS_H_
#define YOLO_DEVICE_COMPILER_TENSORS_H_

#include <span>
#include <vector>

#include "device/compiler/layout.h"
#include "kernels/hls/head_kernel.h"
#include "model/head_tables.h"
#include "model/reference.h"

namespace yolo::device::compiler {

void WriteFrame(const Layout& layout, int image, const image::Frame& frame,
                std::span<uint8_t> tensors);

// Valid only from when the layer is complete until its last reader is.
model::Codes ReadLayer(const model::Network& network, const Layout& layout, int layer, int image,
                       std::span<const uint8_t> tensors);

// Computes Segment::host_layer for every image.
void RunHostLayer(const model::Plan& plan, const Layout& layout, int layer,
                  std::span<uint8_t> tensors);

// For the head's kernel.
std::vector<hls::ChannelHome> HeadHomes(const model::HeadTables& head, const Layout& layout);

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_TENSORS_H_
