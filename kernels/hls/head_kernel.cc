#include "kernels/hls/head_kernel.h"

namespace yolo {
namespace hls {
namespace {

// These read the members in order.
void ReadSpec(const int32_t* words, HeadSpec& spec) {
  static_assert(sizeof(HeadSpec) == sizeof(int32_t) * (6 + kMaxGrids * (5 + 2 * kMaxAnchors)),
                "a member is not read");
  spec.kind = static_cast<HeadKind>(*words++);
  spec.frame_width = *words++;
  spec.frame_height = *words++;
  spec.classes = *words++;
  spec.top_k = *words++;
  spec.grids = *words++;
  if (spec.top_k > kKernelTopK) spec.top_k = kKernelTopK;
  for (Grid& grid : spec.grid) {
    grid.width = *words++;
    grid.height = *words++;
    grid.first_channel = *words++;
    grid.xy_scale = *words++;
    grid.anchors = *words++;
    for (int32_t& side : grid.anchor_width) side = *words++;
    for (int32_t& side : grid.anchor_height) side = *words++;
  }
}

void ReadOptions(const int32_t* words, int classes, Options& options) {
  static_assert(sizeof(Options) == sizeof(int32_t) * (10 + 4 * kMaxRegions + kMaxClasses),
                "a member is not read");
  options.min_score = words[0];
  options.max_overlap = words[1];
  options.max_detections = words[2];
  options.x = {words[3], words[4], words[5]};
  options.y = {words[6], words[7], words[8]};
  options.regions = std::min(words[9], kMaxRegions);
  for (int i = 0; i < options.regions; ++i) {
    options.region[i] = {words[10 + 4 * i], words[11 + 4 * i], words[12 + 4 * i],
                         words[13 + 4 * i]};
  }
  for (int c = 0; c < classes; ++c) options.class_score[c] = words[10 + 4 * kMaxRegions + c];
}

}  // namespace
}  // namespace hls
}  // namespace yolo

void yolo_head(const uint8_t* tensors, const int32_t* spec, const yolo::hls::ChannelScale* scales,
               const yolo::hls::ChannelHome* homes, const int32_t* options,
               yolo::hls::KernelResult* results, yolo::hls::Detection* detections, uint32_t images,
               uint32_t wide) {
  // Vitis's kernel flow puts every pointer on one port, m_axi_gmem, and all else in registers.
#pragma HLS inline recursive
  using namespace yolo::hls;  // NOLINT(google-build-using-namespace)
  HeadSpec bounded;
  ReadSpec(spec, bounded);
  Candidate candidates[kKernelTopK];
#pragma HLS bind_storage variable = candidates type = ram_2p impl = bram
  for (uint32_t image = 0; image < images; ++image) {
#pragma HLS loop_tripcount max = 16
    Options wanted;
    ReadOptions(options + image * (sizeof(Options) / sizeof(int32_t)), bounded.classes, wanted);
    const PlainCodes<CardCodes> codes{{tensors, homes, image, wide != 0}};
    const HeadResult result = Head<PlainCodes<CardCodes>>(bounded, scales, codes)
                                  .Run(wanted, candidates, detections + image * bounded.top_k);
    results[image] = {result.detections, result.top_k_reached ? 1 : 0};
  }
}
