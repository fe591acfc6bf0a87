// The head: from a network's raw output codes to final boxes or classes. Integers only, with no
// allocation and no recursion, so that the CPU and a card can run this same code. This folder
// keeps to C++14, for Vitis HLS.
#ifndef YOLO_KERNELS_HLS_HEAD_H_
#define YOLO_KERNELS_HLS_HEAD_H_

#include <cstdint>

#include "kernels/hls/boxes.h"
#include "kernels/hls/decode.h"
#include "kernels/hls/detection.h"
#include "kernels/hls/kept_boxes.h"
#include "kernels/hls/logits.h"
#include "kernels/hls/top_k.h"

namespace yolo {
namespace hls {

struct HeadResult {
  int32_t detections;
  bool top_k_reached;
};

// Codes: see logits.h.
template <typename Codes>
class Head {
 public:
  Head(const HeadSpec& spec, const ChannelScale* scales, const Codes& codes)
      : spec_(spec), logits_(scales, codes) {}

  // `candidates` and `detections` have room for spec.top_k each. A classifier's detections are its
  // likeliest classes, each with the whole image for a box.
  HeadResult Run(const Options& options, Candidate* candidates, Detection* detections) const {
    TopK best(candidates, spec_.top_k);
    const int32_t least_logit = LeastLogitReaching(options.min_score);
    for (int g = 0; g < spec_.grids; ++g) {
      for (int anchor = 0; anchor < spec_.grid[g].anchors; ++anchor) {
        const Candidate place{0, 0, static_cast<uint8_t>(g), static_cast<uint8_t>(anchor), 0};
        if (spec_.kind == HeadKind::kClassifier) {
          CollectClasses(options, best);
        } else if (HasObjectness(spec_.kind)) {
          CollectByCell(options, least_logit, place, best);
        } else {
          CollectByClass(options, least_logit, place, best);
        }
      }
    }
    best.Finish();

    KeptBoxes kept(detections, candidates, spec_.top_k, options.max_overlap);
    while (kept.size() < options.max_detections && !best.empty()) {
      const Candidate candidate = best.TakeBest();
      const Box box = BoxOf(candidate, options);
      if (Area(ToOriginal(box, options.x, options.y)) > 0 &&
          !kept.Suppress(box, candidate.class_id))
        kept.Add({box, candidate.score, candidate.class_id});
    }
    for (int i = 0; i < kept.size(); ++i) {
      detections[i].box = ToOriginal(detections[i].box, options.x, options.y);
    }
    return {kept.size(), best.overflowed()};
  }

 private:
  static Candidate At(const Candidate& place, int cell, int class_id, int32_t score) {
    return {score, cell, place.grid, place.anchor, static_cast<uint16_t>(class_id)};
  }

  bool InRegion(const Candidate& candidate, const Options& options) const {
    if (options.regions == 0) return true;
    const Box box = ToOriginal(BoxOf(candidate, options), options.x, options.y);
    bool inside = false;
    for (int i = 0; i < options.regions; ++i) inside |= HoldsCentre(options.region[i], box);
    return inside;
  }

  int FirstChannel(const Candidate& place) const {
    return spec_.grid[place.grid].first_channel +
           place.anchor * (FirstClass(spec_.kind) + spec_.classes);
  }

  int Cells(const Candidate& place) const {
    return spec_.grid[place.grid].width * spec_.grid[place.grid].height;
  }

  // Calls body(cell) for each cell in which `channel` reaches `logit`.
  template <typename Body>
  void ForEachReaching(int channel, int cells, int32_t logit, const Body& body) const {
    const int32_t least = logits_.LeastCode(channel, logit);
    for (int cell = 0; (cell = logits_.Find(channel, cell, cells, least)) < cells; ++cell)
      body(cell);
  }

  // A score is a product of two factors of at most one, so each must reach the threshold alone.
  void CollectByCell(const Options& options, int32_t least_logit, const Candidate& place,
                     TopK& best) const {
    const int first_class = FirstChannel(place) + FirstClass(spec_.kind);
    const bool exclusive = HasSoftmax(spec_.kind);
    ForEachReaching(first_class - 1, Cells(place), least_logit, [&](int cell) {
      const int64_t objectness = Sigmoid(logits_.At(first_class - 1, cell));
      if (objectness < best.floor_score() || !InRegion(At(place, cell, 0, 0), options)) return;
      const auto softmax = logits_.SoftmaxOver(first_class, exclusive ? spec_.classes : 0, cell);
      // Scores never fall as logits rise, so a class that fails rules out all that are no higher.
      int32_t least = exclusive || least_logit <= -kMaxLogit ? INT32_MIN : least_logit;
      for (int c = 0; c < spec_.classes; ++c) {
        const int32_t logit = logits_.Wide(first_class + c, cell);
        if (logit < least || objectness < options.class_score[c]) continue;
        const int32_t share =
            exclusive ? softmax.Share(logit) : Sigmoid(logits_.At(first_class + c, cell));
        const auto score = static_cast<int32_t>(objectness * share / kOne);
        if (score < std::max(options.min_score, best.floor_score())) {
          least = logit + 1;
        } else if (score >= options.class_score[c]) {
          best.Offer(At(place, cell, c, score));
        }
      }
    });
  }

  void CollectByClass(const Options& options, int32_t least_logit, const Candidate& place,
                      TopK& best) const {
    for (int c = 0; c < spec_.classes; ++c) {
      if (options.class_score[c] >= kUnreachable) continue;
      if (best.overflowed()) least_logit = LeastLogitReaching(best.floor_score());
      const int channel = FirstChannel(place) + FirstClass(spec_.kind) + c;
      ForEachReaching(channel, Cells(place), least_logit, [&](int cell) {
        const Candidate candidate = At(place, cell, c, Sigmoid(logits_.At(channel, cell)));
        if (candidate.score >= options.class_score[c] && InRegion(candidate, options))
          best.Offer(candidate);
      });
    }
  }

  // Unlikely classes all score 0, so in place of a cell their logits break the tie.
  void CollectClasses(const Options& options, TopK& best) const {
    const auto softmax = logits_.SoftmaxOver(0, spec_.classes, 0);
    for (int c = 0; c < spec_.classes; ++c) {
      const int32_t logit = logits_.Wide(c, 0);
      const int32_t score = softmax.Share(logit);
      if (score >= std::max(options.min_score, options.class_score[c]))
        best.Offer(At({}, -logit, c, score));
    }
  }

  Box BoxOf(const Candidate& candidate, const Options& options) const {
    if (spec_.kind == HeadKind::kClassifier) return PlacedBox(options.x, options.y);
    return DecodeBox(spec_, spec_.grid[candidate.grid], candidate.anchor, FirstChannel(candidate),
                     candidate.cell, logits_);
  }

  const HeadSpec& spec_;
  const Logits<Codes> logits_;
};

}  // namespace hls
}  // namespace yolo

#endif  // YOLO_KERNELS_HLS_HEAD_H_
