#ifndef YOLO_MODEL_QUANTIZE_RANGES_H_
#define YOLO_MODEL_QUANTIZE_RANGES_H_

#include "kernels/arithmetic.h"
#include "model/network.h"
#include "model/quantize/calibrate.h"

namespace yolo::model {

// From the ranges that were seen to those that the codes should cover. None is left empty.
Statistics ChooseRanges(const Network& network, Statistics seen, Precision precision);

// The highest output that a layer's curve should be able to give.
double ChooseCurveReach(const std::vector<ChannelStatistics>& seen, Precision precision);

// For each layer, how many channels in a row must share one scale and zero point.
std::vector<int> SharedScaleRuns(const Network& network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_RANGES_H_
