#include "device/xrt/xclbin_choice.h"

#include <algorithm>

namespace yolo::device::worker {
namespace {

// Up to the second underscore.
std::string VendorAndCard(const std::string& name) {
  return name.substr(0, name.find('_', name.find('_') + 1));
}

}  // namespace

std::vector<int> RankPlatforms(const std::string& shell,
                               const std::vector<std::string>& platforms) {
  std::vector<int> ranked;
  for (int i = 0; i < std::ssize(platforms); ++i) {
    if (platforms.size() == 1 || VendorAndCard(platforms[i]) == VendorAndCard(shell))
      ranked.push_back(i);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](int i) { return std::ranges::mismatch(shell, platforms[i]).in1; });
  return ranked;
}

const core::Board* BoardWithChip(std::string chip) {
  std::erase(chip, ':');
  const auto* const found = std::ranges::find_if(core::kBoards, [&](const core::Board& board) {
    const std::string_view part = board.part;
    return chip.find(part.substr(0, part.find('-'))) != std::string::npos;
  });
  return found != core::kBoards.end() ? found : nullptr;
}

}  // namespace yolo::device::worker
