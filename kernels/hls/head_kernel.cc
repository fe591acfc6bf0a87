#include "kernels/hls/head_kernel.h"

namespace yolo {
namespace hls {
namespace {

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

}  // namespace
}  // namespace hls
}  // namespace yolo

void yolo_head(const uint8_t* tensors, const yolo::hls::HeadSpec* spec,
               const yolo::hls::ChannelScale* scales, const yolo::hls::ChannelHome* homes,
               const yolo::hls::Options* options, yolo::hls::KernelResult* results,
               yolo::hls::Detection* detections, uint32_t images, uint32_t wide) {
  // Vitis's kernel flow puts every pointer on one port, m_axi_gmem, and all else in registers.
#pragma HLS inline recursive
  using namespace yolo::hls;  // NOLINT(google-build-using-namespace)
  HeadSpec bounded = *spec;
  if (bounded.top_k > kKernelTopK) bounded.top_k = kKernelTopK;
  Candidate candidates[kKernelTopK];
#pragma HLS bind_storage variable = candidates type = ram_2p impl = bram
  for (uint32_t image = 0; image < images; ++image) {
#pragma HLS loop_tripcount max = 16
    const Options wanted = options[image];
    const PlainCodes<CardCodes> codes{{tensors, homes, image, wide != 0}};
    const HeadResult result = Head<PlainCodes<CardCodes>>(bounded, scales, codes)
                                  .Run(wanted, candidates, detections + image * spec->top_k);
    results[image] = {result.detections, result.top_k_reached ? 1 : 0};
  }
}
