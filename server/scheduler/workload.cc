#include "server/scheduler/workload.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace yolo::server {

void Workload::Advance(Clock::time_point now) {
  constexpr Seconds kLoadMemory(2);
  const Seconds span = now - std::exchange(advanced_, now);
  if (span == Seconds(0)) return;
  int free_cores = cores_;
  for (Running& it : running_) {
    const int taken = std::min(it.images, free_cores);
    it.served += taken * span;
    free_cores -= taken;
  }
  const double busy = 1 - static_cast<double>(free_cores) / cores_;
  load_ = busy + (load_ - busy) * std::exp(-span / kLoadMemory);
}

void Workload::Start(Clock::time_point now, const void* batch, int images, Seconds per_image) {
  Advance(now);
  if (running_.empty()) progressed_ = now;
  running_.push_back({batch, images, per_image});
}

Seconds Workload::Finish(Clock::time_point now, const void* batch) {
  Advance(now);
  const auto found = std::ranges::find(running_, batch, &Running::batch);
  // One core may hang while the others finish later batches.
  if (found == running_.begin()) progressed_ = now;
  // One that has overtaken others was being served while they were thought to be.
  for (auto earlier = running_.begin(); earlier != found; ++earlier) {
    const Seconds owed =
        std::clamp(found->images * found->per_image - found->served, Seconds(0), earlier->served);
    earlier->served -= owed;
    found->served += owed;
  }
  const Seconds per_image = found->served / found->images;
  running_.erase(found);
  return per_image;
}

int Workload::images() const {
  int images = 0;
  for (const Running& it : running_) images += it.images;
  return images;
}

Seconds Workload::Backlog(Clock::time_point now) {
  Advance(now);
  Seconds left{};
  for (const Running& it : running_) left += std::chrono::abs(it.images * it.per_image - it.served);
  return left / cores_;
}

bool Workload::Stuck(Clock::time_point now, Seconds patience) const {
  for (const Running& it : running_)
    patience += 10 * it.per_image * ((it.images + cores_ - 1) / cores_);
  return !running_.empty() && now - progressed_ > patience;
}

double Workload::Load(Clock::time_point now) {
  Advance(now);
  return load_;
}

Seconds Blend(Seconds estimate, Seconds sample) {
  constexpr Seconds kLeast(1e-6);
  if (estimate < kLeast || sample < estimate / 4) return std::max(2 * sample, kLeast);
  return estimate + (std::min(sample, 4 * estimate) - estimate) / 8;
}

}  // namespace yolo::server
