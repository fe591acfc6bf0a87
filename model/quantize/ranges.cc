#include "model/quantize/ranges.h"

#include <algorithm>

#include "model/head_tables.h"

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

// On a small map a channel stands for a kind of object, which calibration may not have met. On a
// large one a narrow range is real, and later layers rely on its fine steps.
void WidenQuietChannels(const Shape& shape, std::vector<ChannelStatistics>& channels) {
  constexpr int kSmallMapPixels = 3000;
  if (shape.pixels() > kSmallMapPixels) return;
  std::vector<ChannelStatistics> ranked = channels;
  const auto median = ranked.begin() + std::ssize(ranked) / 2;
  std::ranges::nth_element(ranked, median, {}, &ChannelStatistics::high);
  for (ChannelStatistics& channel : channels) channel.high = std::max(channel.high, median->high);
}

// Clipping one strong response costs more than slightly coarser steps do.
void AddMargins(Precision precision, std::vector<ChannelStatistics>& channels) {
  constexpr double kTails = 2.5;
  for (ChannelStatistics& channel : channels) {
    channel.low =
        std::min(channel.low * Headroom(precision), channel.low - kTails * channel.low_tail);
    channel.high =
        std::max(channel.high * Headroom(precision), channel.high + kTails * channel.high_tail);
  }
}

// Gives each of `channels` a range that covers them all, with its top raised by `margin`.
void Share(const std::vector<ChannelStatistics*>& channels, double margin = 1) {
  ChannelStatistics all;
  for (const ChannelStatistics* channel : channels) {
    all = {std::min(all.low, channel->low), std::max(all.high, channel->high)};
  }
  for (ChannelStatistics* channel : channels)
    *channel = {all.low, all.high * margin, channel->mean};
}

// What matters in a head's outputs is known beforehand. Calibration would cap the score of every
// class that it did not meet, and spend most codes on logits that all mean "no".
void SetHeadRanges(const Network& network, Precision precision, Statistics& ranges) {
  const hls::HeadKind kind = network.head.kind;
  const double reach = precision == Precision::kInt8 ? 8 : 16;
  const std::vector<int> readers = ReaderCounts(network);
  const std::vector<ChannelRef> sources = HeadTables(network).sources;
  std::vector<ChannelStatistics*> rivals;  // What a softmax compares.
  for (size_t i = 0; i < sources.size(); ++i) {
    if (readers[sources[i].layer] > 1) continue;
    ChannelStatistics& channel = ranges[sources[i].layer][sources[i].channel];
    const int role = static_cast<int>(i % (hls::FirstClass(kind) + network.labels.size()));
    const bool is_box = role < hls::BoxChannels(kind);
    if (is_box ? hls::HasDistances(kind) : hls::HasSoftmax(kind) && role >= hls::FirstClass(kind)) {
      rivals.push_back(&channel);
      continue;
    }
    const double least = is_box ? 3 : reach;
    channel.low = -std::clamp(-channel.low, least, reach);
    channel.high = std::clamp(channel.high, least, reach);
  }
  Share(rivals, network.head.classifies() ? 1.5 : 1);
}

}  // namespace

Statistics ChooseRanges(const Network& network, Statistics seen, Precision precision) {
  for (size_t layer = 0; layer < seen.size(); ++layer) {
    WidenSilentChannels(seen[layer]);
    AddMargins(precision, seen[layer]);
    WidenQuietChannels(network.layers[layer].shape, seen[layer]);
  }
  SetHeadRanges(network, precision, seen);
  const std::vector<int> runs = SharedScaleRuns(network);
  for (size_t layer = 0; layer < seen.size(); ++layer) {
    for (size_t first = 0; runs[layer] > 1 && first < seen[layer].size(); first += runs[layer]) {
      std::vector<ChannelStatistics*> run(runs[layer]);
      for (size_t i = 0; i < run.size(); ++i) run[i] = &seen[layer][first + i];
      Share(run);
    }
  }
  return seen;
}

double ChooseCurveReach(const std::vector<ChannelStatistics>& seen, Precision precision) {
  // The largest value of a whole layer varies less from image to image than that of one channel.
  return std::ranges::max(seen, {}, &ChannelStatistics::high).high *
         std::min(Headroom(precision), 2.0);
}

std::vector<int> SharedScaleRuns(const Network& network) {
  std::vector<int> runs(network.layers.size(), 1);
  for (const Layer& layer : network.layers) {
    if (layer.op == Op::kReorg) runs[layer.inputs[0]] = kReorgMixes;
  }
  return runs;
}

}  // namespace yolo::model
