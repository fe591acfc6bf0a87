// A Plan's head in the form that kernels/hls takes.
#ifndef YOLO_MODEL_HEAD_TABLES_H_
#define YOLO_MODEL_HEAD_TABLES_H_

#include <vector>

#include "image/frame.h"
#include "kernels/hls/head.h"
#include "model/plan.h"

namespace yolo::model {

struct HeadTables {
  explicit HeadTables(const Plan& plan);

  hls::HeadSpec spec{};
  // Both are indexed by the head's channel numbers.
  std::vector<hls::ChannelScale> scales;
  std::vector<ChannelRef> sources;
};

// `options` with the extents of `frame`.
hls::Options PlacedOptions(hls::Options options, const image::Frame& frame);

}  // namespace yolo::model

#endif  // YOLO_MODEL_HEAD_TABLES_H_
