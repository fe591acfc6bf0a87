#include "server/scheduler/batch_policy.h"

#include <algorithm>

namespace yolo::server {

std::optional<BatchChoice> ChooseBatch(std::span<Request* const> ready,
                                       std::span<const DeviceLoad> devices) {
  const auto device = std::ranges::find_if(
      devices, [](const DeviceLoad& load) { return load.busy_lanes < load.info.lanes; });
  if (ready.empty() || device == devices.end()) return std::nullopt;

  BatchChoice choice{.device = static_cast<int>(device - devices.begin())};
  for (Request* request : ready) {
    if (request->model == ready.front()->model) choice.requests.push_back(request);
    if (std::ssize(choice.requests) == device->info.max_batch) break;
  }
  return choice;
}

}  // namespace yolo::server
