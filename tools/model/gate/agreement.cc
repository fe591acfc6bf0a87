#include "tools/model/gate/agreement.h"

#include <algorithm>
#include <vector>

#include "kernels/hls/boxes.h"

namespace yolo::tools {
namespace {

constexpr double kLeastIou = 0.5;

double Iou(const hls::Box& a, const hls::Box& b) {
  const auto shared = static_cast<double>(hls::SharedArea(a, b));
  return shared / (static_cast<double>(hls::Area(a) + hls::Area(b)) - shared);
}

}  // namespace

void Agreement::Add(std::span<const hls::Detection> exact,
                    std::span<const hls::Detection> rounded) {
  std::vector<hls::Detection> unmatched(rounded.begin(), rounded.end());
  for (const hls::Detection& object : exact) {
    const auto overlap = [&](const hls::Detection& other) {
      return other.class_id == object.class_id ? Iou(object.box, other.box) : 0;
    };
    const auto match = std::ranges::max_element(unmatched, {}, overlap);
    const double iou = match != unmatched.end() ? overlap(*match) : 0;
    const int32_t score = iou >= kLeastIou ? match->score : 0;
    if (iou >= kLeastIou) unmatched.erase(match);
    objects += object.score >= kCountedScore ? 1 : 0;
    if (std::max(object.score, score) < kCountedScore) continue;
    shared += std::min(object.score, score) * iou;
    total += std::max(object.score, score);
  }
  for (const hls::Detection& extra : unmatched)
    total += extra.score >= kCountedScore ? extra.score : 0;
}

}  // namespace yolo::tools
