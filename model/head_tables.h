// A Plan's head in the form that kernels/hls takes.
#ifndef YOLO_MODEL_HEAD_TABLES_H_
#define YOLO_MODEL_HEAD_TABLES_H_

#include <vector>

#include "image/frame.h"
#include "kernels/hls/head.h"
#include "model/plan.h"

namespace yolo::model {

struct HeadTables {
  // Leaves `scales` empty.
  explicit HeadTables(const Network& network);
  explicit HeadTables(const Plan& plan);

  // The plain way to run the head. `code_at` takes a ChannelRef and a cell.
  template <typename CodeAt>
  std::vector<hls::Detection> Detect(const CodeAt& code_at, const hls::Options& options) const {
    const auto codes =
        hls::CodesFrom([&](int channel, int cell) { return code_at(sources[channel], cell); });
    std::vector<hls::Candidate> candidates(spec.top_k);
    std::vector<hls::Detection> detections(spec.top_k);
    const hls::HeadResult result =
        hls::Head(spec, scales.data(), codes).Run(options, candidates.data(), detections.data());
    return {detections.begin(), detections.begin() + result.detections};
  }

  hls::HeadSpec spec{};
  // Both are indexed by the head's channel numbers.
  std::vector<hls::ChannelScale> scales;
  std::vector<ChannelRef> sources;
};

// `options` with the extents of `frame`.
hls::Options PlacedOptions(hls::Options options, const image::Frame& frame);

}  // namespace yolo::model

#endif  // YOLO_MODEL_HEAD_TABLES_H_
