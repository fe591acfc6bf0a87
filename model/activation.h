#ifndef YOLO_MODEL_ACTIVATION_H_
#define YOLO_MODEL_ACTIVATION_H_

#include <algorithm>
#include <cmath>

#include "model/network.h"

namespace yolo::model {

// The real function that a layer's integers approximate. T is float or double.
template <typename T>
T Activate(Activation activation, T slope, T x) {
  switch (activation) {
    case Activation::kLinear:
      break;
    case Activation::kLeaky:
      return std::max(x, slope * x);
    case Activation::kSilu:
      return x / (1 + std::exp(-x));
    case Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::kTanh:
      return std::tanh(x);
    case Activation::kMish:
      return x * std::tanh(std::log1p(std::exp(x)));
    case Activation::kHardSwish:
      return x * std::clamp<T>(x + 3, 0, 6) / 6;
    case Activation::kRelu6:
      return std::clamp<T>(x, 0, 6);
  }
  return x;
}

}  // namespace yolo::model

#endif  // YOLO_MODEL_ACTIVATION_H_
