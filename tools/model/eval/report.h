#ifndef YOLO_TOOLS_MODEL_EVAL_REPORT_H_
#define YOLO_TOOLS_MODEL_EVAL_REPORT_H_

#include <string>
#include <vector>

#include "tools/model/eval/score.h"

namespace yolo::tools {

struct Evaluation {
  std::string precision;
  size_t images = 0;
  std::vector<std::string> labels;
  std::vector<int> truths;  // By class.
  Scores exact;             // Of the float model.
  Scores rounded;
};

// Both print to stdout.
void PrintTables(const Evaluation& evaluation);
void PrintJson(const Evaluation& evaluation);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_EVAL_REPORT_H_
