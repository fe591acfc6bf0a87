// What yolo-virtual-cards can do. docs/virtual-cards.md describes it.
#ifndef YOLO_DEVICE_VIRTUAL_CARDS_COMMANDS_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_COMMANDS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "device/virtual/cards/fault.h"
#include "device/virtual/cards/kernel.h"

namespace yolo::device::cards {

struct RunOptions {
  int count = 1;
  std::vector<std::string> boards;  // Given to the cards in turn.
  Fidelity fidelity = Fidelity::kFast;
  uint64_t bank_bytes = 0;
  std::filesystem::path folder;  // Empty for a temporary one.
  std::vector<std::string> command;
};

// Starts the cards in a process of their own, and then turns into the command, so that signals and
// the exit status need no passing on. The cards go when the command does. Returns only on failure.
absl::Status RunWithCards(const RunOptions& options);

struct SetOptions {
  std::filesystem::path folder;
  std::vector<int> cards;  // Empty for all.
  std::optional<Fault> fault;
  // NaN removes the sensor.
  std::optional<double> watts;
  std::optional<double> celsius;
};

// Returns once the changes have taken effect.
absl::Status SetCards(const SetOptions& options);

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_COMMANDS_H_
