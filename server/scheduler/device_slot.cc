#include "server/scheduler/device_slot.h"

namespace yolo::server {

void DeviceSlot::Enlist(device::DeviceInfo info) {
  ++tenures_;
  working_ = true;
  taken_whole_ = false;
  bulk_batches_ = 0;
  workload_ = Workload(info.cores);
  info_ = std::make_shared<device::DeviceInfo>(std::move(info));
}

DeviceView DeviceSlot::View(Clock::time_point now) {
  const Seconds rest = std::max(rested_ - now, Clock::duration::zero());
  const int open_lanes = !working_ || taken_whole_ || rest > Seconds(0) ? 0
                         : duty_ < 1                                    ? 1
                                                                        : info_->lanes;
  // Small batches may fill a card's lanes and still leave it cores without an image.
  const bool core_free = open_lanes == info_->lanes && workload_.images() < info_->cores;
  return {.index = index_,
          .tenure = tenure(),
          .lanes = info_->lanes,
          .free_lanes = std::max(open_lanes - workload_.batches(), core_free ? 1 : 0),
          .live_lane = index_ != kCpu && bulk_batches_ > 0 && workload_.batches() == open_lanes,
          .cores = info_->cores,
          .max_batch = info_->max_batch,
          .duty = duty_,
          .idle = idle(),
          .backlog = workload_.Backlog(now) / duty_ + rest};
}

DeviceLoad DeviceSlot::Load(Clock::time_point now) {
  return {*info_, workload_.batches(), workload_.Load(now), images_, retries_};
}

void DeviceSlot::Start(Clock::time_point now, const BatchChoice& batch) {
  NoteUse(now);
  taken_whole_ = batch.alone;
  if (batch.requests.front()->priority == kBulk) ++bulk_batches_;
  workload_.Start(now, &batch, static_cast<int>(batch.requests.size()),
                  batch.requests.front()->model->routes[index_].per_image);
}

void DeviceSlot::Finish(Clock::time_point now, const BatchChoice& batch, uint64_t tenure, bool ok) {
  const auto images = std::ssize(batch.requests);
  (ok ? images_ : retries_) += images;
  if (tenure != tenures_) return;
  NoteUse(now);
  taken_whole_ = false;
  if (batch.requests.front()->priority == kBulk) --bulk_batches_;
  const Seconds per_image = workload_.Finish(now, &batch);
  if (!ok) return Withdraw();
  Seconds& estimate = batch.requests.front()->model->routes[index_].per_image;
  estimate = Blend(estimate, per_image);
  rested_ = After(now, std::min(per_image, estimate) * images / info_->cores * (1 / duty_ - 1));
}

}  // namespace yolo::server
