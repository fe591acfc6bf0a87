// The head as a Vitis HLS kernel. It reads the core's outputs where they lie in card memory. The
// host runs the same code where a board has no room for it.
#ifndef YOLO_KERNELS_HLS_HEAD_KERNEL_H_
#define YOLO_KERNELS_HLS_HEAD_KERNEL_H_

#include <cstdint>

#include "kernels/hls/head.h"

namespace yolo {
namespace hls {

// A Plan that keeps more candidates has its head run on the host.
constexpr int kKernelTopK = 8192;

// Where the codes of one of the head's channels lie, in bytes of the tensors.
struct alignas(16) ChannelHome {
  uint32_t first;
  uint32_t image_stride;
  uint32_t cell_stride;
};

struct CardCodes {
  int32_t operator()(int channel, int cell) const {
    const ChannelHome home = homes[channel];
    const uint32_t at = home.first + image * home.image_stride + cell * home.cell_stride;
    return wide ? static_cast<int16_t>(tensors[at] | tensors[at + 1] << 8) : tensors[at];
  }

  const uint8_t* tensors;
  const ChannelHome* homes;
  uint32_t image;
  bool wide;
};

constexpr char kHeadKernelName[] = "yolo_head";
// The parameters of yolo_head, as XRT numbers them.
enum HeadArgument {
  kHeadTensors,
  kHeadSpec,
  kHeadScales,
  kHeadHomes,
  kHeadOptions,
  kHeadResults,
  kHeadDetections,
  kHeadImages,
  kHeadWide,
  kHeadArguments
};

struct KernelResult {
  int32_t detections;
  int32_t top_k_reached;
};

}  // namespace hls
}  // namespace yolo

// `spec` is a HeadSpec, and `options` has an Options for each image: both are too wide for AXI as
// structs. `scales` and `homes` have an entry for each channel, and `results` one for each image.
// Image i's boxes start at detections[i * top_k]. `wide` says that codes take two bytes.
extern "C" void yolo_head(const uint8_t* tensors, const int32_t* spec,
                          const yolo::hls::ChannelScale* scales,
                          const yolo::hls::ChannelHome* homes, const int32_t* options,
                          yolo::hls::KernelResult* results, yolo::hls::Detection* detections,
                          uint32_t images, uint32_t wide);

#endif  // YOLO_KERNELS_HLS_HEAD_KERNEL_H_
