// Finds this machine's Alveo cards in sysfs, without XRT and without touching them.
#ifndef YOLO_DEVICE_CARD_DISCOVERY_H_
#define YOLO_DEVICE_CARD_DISCOVERY_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace yolo::device::card {

// The PCI addresses of their user functions, sorted. Those without a driver are among them. A
// container sees all in sysfs, and if it was given any, the others are left out.
std::vector<std::string> FindLocalCards(const std::filesystem::path& root = "/");

// NOT_FOUND, with the reason and the way out, unless this process may open the card.
absl::Status CheckLocalCard(const std::string& address, const std::filesystem::path& root = "/");

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_DISCOVERY_H_
