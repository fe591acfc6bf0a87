// The accuracy gate's decisions. docs/accuracy.md says how the limits were chosen.
#ifndef YOLO_TOOLS_MODEL_GATE_POLICY_H_
#define YOLO_TOOLS_MODEL_GATE_POLICY_H_

#include <optional>
#include <string>
#include <vector>

#include "model/network.h"
#include "tools/model/gate/compare.h"

namespace yolo::tools {

// Fewer images than this are all needed for calibration.
constexpr int kLeastImagesToJudge = 40;

// Which of `count` images to keep out of calibration: every fourth, up to a limit, evenly spread.
// None if they are too few.
std::vector<int> ChooseHeldOut(int count);

// Why int8 is not known to be safe, given how it compares with float. Nothing if it is.
std::optional<std::string> Doubt(const model::Network& network, const Comparison& comparison);

// In what way the model has collapsed, if it has.
std::optional<std::string> Collapse(const model::Network& network, const Comparison& comparison);

// The layers that add the most noise to that of their inputs, worst first.
std::vector<int> WorstLayers(const model::Network& network, const Comparison& comparison,
                             int count);

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_GATE_POLICY_H_
