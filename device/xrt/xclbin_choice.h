// Which xclbin is for a card, and which board an xclbin is for.
#ifndef YOLO_DEVICE_XRT_XCLBIN_CHOICE_H_
#define YOLO_DEVICE_XRT_XCLBIN_CHOICE_H_

#include <string>
#include <vector>

#include "kernels/boards/boards.h"

namespace yolo::device::worker {

// Indices of the `platforms` that are worth trying on a card with `shell`, likeliest first. Only
// the driver knows for sure, since a platform and its shell have different names.
//
// Names go VENDOR_CARD_REST. A Zynq's shell says nothing, so a lone xclbin is always tried.
std::vector<int> RankPlatforms(const std::string& shell, const std::vector<std::string>& platforms);

// `chip` is as an xclbin has it, such as "zynq:xc7z020:clg400:-1". Null for an unknown one.
const core::Board* BoardWithChip(std::string chip);

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_XCLBIN_CHOICE_H_
