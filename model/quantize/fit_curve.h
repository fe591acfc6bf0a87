#ifndef YOLO_MODEL_QUANTIZE_FIT_CURVE_H_
#define YOLO_MODEL_QUANTIZE_FIT_CURVE_H_

#include "kernels/arithmetic.h"
#include "model/network.h"

namespace yolo::model {

struct FittedCurve {
  Curve curve;
  double input_step = 0;   // The real value of one step of x.
  double output_step = 0;  // The same for the curve's value.
};

// The table for a curve whose outputs reach `highest`, with an input step of at least `min_step`.
FittedCurve FitCurve(Activation activation, double highest, double min_step, const Limits& limits);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_FIT_CURVE_H_
