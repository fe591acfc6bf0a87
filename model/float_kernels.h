// The float engine's loops. Each rounds in one fixed order, whatever the processor's vector width,
// so that a model is calibrated alike on every machine.
#ifndef YOLO_MODEL_FLOAT_KERNELS_H_
#define YOLO_MODEL_FLOAT_KERNELS_H_

#include <span>

#include "model/graph.h"
#include "model/tensor.h"

namespace yolo::model {

using Reals = Tensor<float>;

// Without the layer's pool and activation.
Reals Convolve(const Layer& layer, const FloatLayer& parameters, const Reals& in);

float Dot(const float* a, const float* b, int count);

struct Spread {
  float low = 0;   // At most 0.
  float high = 0;  // At least 0.
  double sum = 0;
};

Spread SpreadOf(std::span<const float> values);

// These replace each value. They are accurate to a few parts in ten million.
void Exponentiate(std::span<float> values);
void ActivateAll(Activation activation, float slope, std::span<float> values);

}  // namespace yolo::model

#endif  // YOLO_MODEL_FLOAT_KERNELS_H_
