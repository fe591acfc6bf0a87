#ifndef YOLO_DEVICE_CPU_SIMD_DEPTHWISE_LAYOUT_H_
#define YOLO_DEVICE_CPU_SIMD_DEPTHWISE_LAYOUT_H_

namespace yolo::device::cpu {

// How a depthwise convolution uses dot products, which sum within a word.
//
// With n channels to a word, transposing n neighbouring words gives a "span": each word now holds
// n neighbouring pixels of one channel. Outputs are made n at a time. Each takes one dot product
// with every span that holds some of its taps, against weights moved to where those taps lie.
// Slide::weights has a Pattern for each [kernel row][output][span that the output uses].
struct DepthwiseLayout {
  int channels;
  int size;
  int stride;

  // Four pixels hold all taps of two outputs, so here spans that overlap save a third of the work.
  constexpr bool overlapping() const { return channels == 4 && size == 3 && stride == 1; }
  constexpr int SpanStart(int span) const { return span * (overlapping() ? 2 : channels); }
  constexpr int SpanOf(int output, int tap) const {
    return overlapping() ? output / 2 : (output * stride + tap) / channels;
  }
  constexpr int spans() const { return SpanOf(channels - 1, size - 1) + 1; }
  constexpr bool Uses(int output, int span) const {
    return span >= SpanOf(output, 0) && span <= SpanOf(output, size - 1);
  }
  // Within a kernel row.
  constexpr int PatternIndex(int output, int span) const {
    int index = span - SpanOf(output, 0);
    for (int before = 0; before < output; ++before) {
      index += SpanOf(before, size - 1) - SpanOf(before, 0) + 1;
    }
    return index;
  }
  constexpr int patterns_per_row() const { return PatternIndex(channels - 1, spans() - 1) + 1; }
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_DEPTHWISE_LAYOUT_H_
