#include "device/host/host_work.h"

namespace yolo::device::host {
namespace {

std::vector<hls::ChannelHome> HeadHomes(const model::HeadTables& head,
                                        const compiler::Layout& layout) {
  std::vector<hls::ChannelHome> homes;
  for (const model::ChannelRef& source : head.sources) {
    const int64_t first = layout.ByteOf(source, 0, 0, 0);
    homes.push_back({static_cast<uint32_t>(first),
                     static_cast<uint32_t>(layout.ByteOf(source, 1, 0, 0) - first),
                     static_cast<uint32_t>(layout.ByteOf(source, 0, 0, 1) - first)});
  }
  return homes;
}

}  // namespace

HostWork::HostWork(const model::Plan& plan, const compiler::Layout& layout)
    : head(plan),
      head_homes(HeadHomes(head, layout)),
      head_reads(RangesOf(layout, plan.network.head.Layers())),
      layout_(layout) {
  for (int i = 0; i < std::ssize(plan.layers); ++i) {
    const model::Layer& layer = plan.network.layers[i];
    if (layer.op != model::Op::kAttention) continue;
    layers_.emplace(i, Layer{{plan, i, cpu::SupportedIsas().back()},
                             RangesOf(layout, layer.inputs),
                             RangesOf(layout, {i})});
  }
}

void HostWork::RunLayer(int layer, std::span<uint8_t> tensors) const {
  for (int image = 0; image < layout_.batch; ++image) {
    layers_.at(layer).attention.Run([&](const model::ChannelRef& channel) {
      const int64_t first = layout_.ByteOf(channel, image, 0, 0);
      return cpu::AttentionLayer::Codes{&tensors[first],
                                        layout_.ByteOf(channel, image, 0, 1) - first};
    });
  }
}

hls::HeadResult HostWork::RunHead(std::span<const uint8_t> tensors, int image,
                                  const hls::Options& options, hls::Detection* detections) const {
  const auto candidates = std::make_unique_for_overwrite<hls::Candidate[]>(head.spec.top_k);
  const hls::PlainCodes<hls::CardCodes> codes{
      {tensors.data(), head_homes.data(), static_cast<uint32_t>(image), layout_.wide}};
  return hls::Head(head.spec, head.scales.data(), codes).Run(options, candidates.get(), detections);
}

}  // namespace yolo::device::host
