#ifndef YOLO_DEVICE_HOST_HOST_WORK_H_
#define YOLO_DEVICE_HOST_HOST_WORK_H_

#include <map>
#include <span>
#include <vector>

#include "device/compiler/layout.h"
#include "device/cpu/attention_layer.h"
#include "device/host/tensors.h"
#include "kernels/hls/head_kernel.h"
#include "model/head_tables.h"

namespace yolo::device::host {

// The part of a Plan that a core leaves to its host: attention, and the head where there is no
// kernel for it. Both work on a copy of the card's tensors. Thread-safe.
class HostWork {
 public:
  // `plan` must be valid. Only `layout` must outlive this.
  HostWork(const model::Plan& plan, const compiler::Layout& layout);

  // For a Segment::host_layer.
  const std::vector<Range>& Reads(int layer) const { return layers_.at(layer).reads; }
  const std::vector<Range>& Writes(int layer) const { return layers_.at(layer).writes; }
  // Computes it for every image.
  void RunLayer(int layer, std::span<uint8_t> tensors) const;

  // `detections` has room for the head's top_k.
  hls::HeadResult RunHead(std::span<const uint8_t> tensors, int image, const hls::Options& options,
                          hls::Detection* detections) const;
  bool head_fits_kernel() const { return head.spec.top_k <= hls::kKernelTopK; }

  const model::HeadTables head;
  const std::vector<hls::ChannelHome> head_homes;
  const std::vector<Range> head_reads;

 private:
  struct Layer {
    cpu::AttentionLayer attention;
    std::vector<Range> reads;
    std::vector<Range> writes;
  };

  const compiler::Layout& layout_;
  std::map<int, Layer> layers_;
};

}  // namespace yolo::device::host

#endif  // YOLO_DEVICE_HOST_HOST_WORK_H_
