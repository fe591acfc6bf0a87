// Pairs a model's labels with a data set's names for the same classes.
#ifndef YOLO_IMAGE_MATCH_NAMES_H_
#define YOLO_IMAGE_MATCH_NAMES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::image {

struct NameMatch {
  std::vector<int> places;  // In `known`, parallel to `names`.
  bool by_order = false;
};

// Finds each of `names` in `known`, where need be without regard to case or to underscores for
// spaces. If one is missing, lists of equal length are paired in order, unless a name that both
// have shows the orders to differ. A failure's message follows "... match ... ".
absl::StatusOr<NameMatch> MatchNames(const std::vector<std::string>& names,
                                     const std::vector<std::string>& known);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_MATCH_NAMES_H_
