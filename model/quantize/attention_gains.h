#ifndef YOLO_MODEL_QUANTIZE_ATTENTION_GAINS_H_
#define YOLO_MODEL_QUANTIZE_ATTENTION_GAINS_H_

#include "model/quantize/quantize.h"

namespace yolo::model {

// Fills in the gains and the shift of attention layer `index`, whose inputs are already quantised.
// They are the finest at which no score can overflow.
void SetAttentionGains(const Scales& scales, int index, Plan& plan);

}  // namespace yolo::model

#endif  // YOLO_MODEL_QUANTIZE_ATTENTION_GAINS_H_
