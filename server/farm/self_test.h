#ifndef YOLO_SERVER_FARM_SELF_TEST_H_
#define YOLO_SERVER_FARM_SELF_TEST_H_

#include "device/card/card.h"
#include "server/models/served_model.h"

namespace yolo::server {

// Has every core of the card compute the model's known answer, and then times one ordinary image.
// Blocks. A failure is also the card's. With `timing_only`, it does only the last.
absl::StatusOr<Seconds> SelfTest(device::card::Card& card, const device::DeviceInfo& info,
                                 device::card::CardProgram& program, const ServedModel& model,
                                 bool timing_only = false);

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_SELF_TEST_H_
