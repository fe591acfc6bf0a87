// Scores a model's answers against a Dataset.
#ifndef YOLO_TOOLS_MODEL_EVAL_SCORE_H_
#define YOLO_TOOLS_MODEL_EVAL_SCORE_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/hls/detection.h"
#include "tools/model/eval/dataset.h"

namespace yolo::tools {

// For each image, best first.
using Answers = std::vector<std::vector<hls::Detection>>;

// Figures are in percent, and absent where there is nothing to divide by.
struct Scores {
  struct AtThreshold {
    double threshold = 0;
    std::optional<double> precision;
    std::optional<double> recall;
  };

  std::vector<std::pair<std::string, std::optional<double>>> summary;
  std::vector<std::optional<double>> by_class;  // The first figure of the summary.
  std::vector<AtThreshold> by_threshold;
};

// COCO's "ap", "ap50" and "ap75". Precision and recall count a box as right from IoU 0.5.
Scores ScoreBoxes(const Dataset& dataset, const Answers& answers, int classes);

// "top1" and "top5". Precision and recall are those of each image's best class.
Scores ScoreClasses(const Dataset& dataset, const Answers& answers, int classes);

// For each class, how many there are to find.
std::vector<int> CountTruths(const Dataset& dataset, int classes);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_EVAL_SCORE_H_
