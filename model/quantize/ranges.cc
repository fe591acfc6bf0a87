#include "model/quantize/ranges.h"

#include <algorithm>

#include "kernels/hls/head_limits.h"

namespace yolo::model {
namespace {

// Spare bits are spent on values larger than calibration saw.
double Headroom(Precision precision) {
  return precision == Precision::kInt8 ? 1 : precision == Precision::kInt12 ? 1.5 : 4;
}

// A channel that stayed silent on every image may still fire on the next one.
void WidenSilentChannels(std::vector<ChannelStatistics>& channels) {
  double mean_width = 0;
  for (const ChannelStatistics& channel : channels) {
    mean_width += (channel.high - channel.low) / static_cast<double>(channels.size());
  }
  const double least_width = std::max(mean_width / 256, 1e-12);
  for (ChannelStatistics& channel : channels) {
    channel.high = std::max(channel.high, channel.low + least_width);
  }
}

// What matters in a head's outputs is known beforehand. Calibration would cap the score of every
// class that it did not meet, and spend most codes on logits that all mean "no".
void SetHeadRanges(int classes, double reach, std::vector<ChannelStatistics>& channels) {
  for (size_t c = 0; c < channels.size(); ++c) {
    ChannelStatistics& channel = channels[c];
    const bool is_score = c % (hls::kFirstClass + classes) >= hls::kObjectness;
    const double least = is_score ? reach : 3;
    channel.low = -std::clamp(-channel.low, least, reach);
    channel.high = std::clamp(channel.high, least, reach);
  }
}

}  // namespace

Statistics ChooseRanges(const Network& network, Statistics seen, Precision precision) {
  for (std::vector<ChannelStatistics>& channels : seen) {
    WidenSilentChannels(channels);
    for (ChannelStatistics& channel : channels) {
      channel.low *= Headroom(precision);
      channel.high *= Headroom(precision);
    }
  }
  const std::vector<int> readers = ReaderCounts(network);
  for (const HeadOutput& output : network.head.outputs) {
    if (readers[output.layer] > 1) continue;
    SetHeadRanges(static_cast<int>(network.labels.size()), precision == Precision::kInt8 ? 8 : 16,
                  seen[output.layer]);
  }
  return seen;
}

}  // namespace yolo::model
