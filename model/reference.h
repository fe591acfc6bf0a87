// The scalar engine: docs/arithmetic.md written out as plainly as possible, with no care for speed.
// Every other engine is tested against it.
#ifndef YOLO_MODEL_REFERENCE_H_
#define YOLO_MODEL_REFERENCE_H_

#include <cstdint>
#include <vector>

#include "image/frame.h"
#include "kernels/hls/detection.h"
#include "model/plan.h"
#include "model/tensor.h"

namespace yolo::model {

using Codes = Tensor<int32_t>;

// Every layer's output.
std::vector<Codes> RunReference(const Plan& plan, const image::Frame& frame);
// One layer after the first. Of `earlier`, only its inputs are read.
Codes RunReferenceLayer(const Plan& plan, int index, const std::vector<Codes>& earlier);

// The head, on what RunReference gave for `frame`.
std::vector<hls::Detection> DetectReference(const Plan& plan, const std::vector<Codes>& outputs,
                                            const image::Frame& frame, const hls::Options& options);

}  // namespace yolo::model

#endif  // YOLO_MODEL_REFERENCE_H_
