// Seeded Plans that no quantiser would make: odd shapes, every operator, extreme constants.
#ifndef YOLO_TESTS_DEVICE_RANDOM_PLAN_H_
#define YOLO_TESTS_DEVICE_RANDOM_PLAN_H_

#include "image/frame.h"
#include "model/plan.h"

namespace yolo::testing {

enum class Family {
  kAny,
  kThreeByThree,   // Only such convolutions, with many channels.
  kStrided,        // Only 5x5 and 6x6 convolutions with stride 2.
  kBranchingHead,  // Up to three grids and anchors, whose channels come from chains of
                   // convolutions.
  kLongFilters,    // The most channels, and then a 7x7 convolution or a dense layer that makes few.
};

struct PlanSize {
  int longest_side = 40;
  int most_channels = 40;
  int layers = 10;
  Family family = Family::kAny;
  // As in a trained network, few weights are beyond half of the range.
  bool small_weights = false;
};

// Valid, and ends in a head.
model::Plan RandomPlan(int seed, Precision precision, const PlanSize& size = {});

// Noise, or for some seeds only the darkest and brightest values.
image::Frame RandomFrame(int seed, const image::FrameFormat& format);

}  // namespace yolo::testing

#endif  // YOLO_TESTS_DEVICE_RANDOM_PLAN_H_
