// Which layers need not be computed for every pixel.
//
// A head first reads its "gates": the objectness, or without that the classes. It reads its other
// channels only in the cells where a gate reaches the threshold, and those are usually few. So the
// layers that only such channels depend on can wait until the cells are known.
#ifndef YOLO_DEVICE_CPU_DEFERRAL_H_
#define YOLO_DEVICE_CPU_DEFERRAL_H_

#include <vector>

#include "model/head_tables.h"

namespace yolo::device::cpu {

// From `begin` to before `end`.
struct Range {
  int size() const { return end - begin; }

  int begin;
  int end;
};

// A convolution whose input and output are as large as its grid.
struct DeferredLayer {
  // Channels that are needed where a gate of one of the anchors passes.
  struct Part {
    Range channels;
    Range anchors;
  };

  int index = 0;
  int grid = 0;
  int reach = 0;  // How far around such a cell it is needed.
  std::vector<Part> parts;
  std::vector<int> gates;  // Its channels that are needed everywhere: under half of them.
};

// The head's channels that are the gates of one anchor.
Range GatesOf(const hls::HeadSpec& head, int grid, int anchor);

// Each comes after those that it reads.
std::vector<DeferredLayer> DeferredLayers(const model::Network& network,
                                          const model::HeadTables& head);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_DEFERRAL_H_
