#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/scheduler/step.h"

namespace yolo::server {

Scheduler::Scheduler(Options options) : options_(std::move(options)) {
  devices_.emplace_back(kCpu, options_.cpu).Enlist(options_.cpu);
  if (!options_.cpu_serves) devices_[kCpu].Withdraw();
}

Scheduler::~Scheduler() {
  std::unique_lock lock(mutex_);
  settled_.wait(lock, [this] { return callbacks_ == 0; });
}

void Scheduler::Submit(Request& request) {
  Step step(*this);
  if (phase_ != Phase::kOpen) return step.Refuse(request, Stopping());
  const Demand demand = DemandOf(*request.model, step.Views());
  absl::Status admitted = Admit(request, demand, step.now, backlogs_, options_.limit);
  admitted.ok() ? step.Accept(request, demand.cost) : step.Refuse(request, std::move(admitted));
}

void Scheduler::Cancel(Request& request) {
  Step step(*this);
  request.cancelled_ = true;
  if (std::erase(waiting_[request.priority], &request) > 0) step.DropIfUnwanted(request);
}

Scheduler::Claim Scheduler::MakeClaim(Priority priority, int64_t bytes, int decoders) {
  backlogs_[priority].bytes += bytes;
  decoders_with_claims_ += decoders;
  return {this, [priority, bytes, decoders](Scheduler* s) {
            const std::lock_guard lock(s->mutex_);
            s->backlogs_[priority].bytes -= bytes;
            s->decoders_with_claims_ -= decoders;
            s->claim_ended_.notify_all();
          }};
}

Scheduler::Claim Scheduler::ClaimIfRoom(Priority priority, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  return HasRoom(priority, bytes, backlogs_, options_.limit) ? MakeClaim(priority, bytes, 0)
                                                             : nullptr;
}

Scheduler::Claim Scheduler::ClaimToDecode(Priority priority, int64_t bytes) {
  std::unique_lock lock(mutex_);
  claim_ended_.wait(lock, [&] {
    return decoders_with_claims_ == 0 || HasRoom(priority, bytes, backlogs_, options_.limit);
  });
  return MakeClaim(priority, bytes, 1);
}

int Scheduler::AddCard(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const int index = static_cast<int>(devices_.size());
  devices_.emplace_back(index, device::DeviceInfo{.name = name, .lanes = 0, .max_batch = 0});
  return index;
}

void Scheduler::Enlist(int card, device::DeviceInfo info) {
  const std::lock_guard lock(mutex_);
  info.name = devices_[card].info()->name;
  devices_[card].Enlist(std::move(info));
}

void Scheduler::Offer(int card, const ServedModel& model, std::shared_ptr<device::Program> program,
                      Seconds per_image) {
  const Step step(*this);
  devices_[card].NoteUse(step.now);
  if (card >= std::ssize(model.routes)) model.routes.resize(card + 1);
  model.routes[card] = {std::move(program), devices_[card].tenure(), per_image};
}

bool Scheduler::PassedOver(int card, Seconds span) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(devices_, [&](const DeviceSlot& other) {
    return other.last_used() - devices_[card].last_used() > span;
  });
}

bool Scheduler::Idle(int card, Seconds span) const {
  const std::lock_guard lock(mutex_);
  return devices_[card].idle() && options_.now() - devices_[card].last_used() > span;
}

void Scheduler::SetDuty(int card, double duty) {
  const Step step(*this);
  devices_[card].SetDuty(duty);
}

void Scheduler::Withdraw(int card) {
  const Step step(*this);
  devices_[card].Withdraw();
}

std::vector<int> Scheduler::Tick() {
  Step step(*this);
  if (!options_.cpu_serves) step.NoteWhoHasDevice();
  step.DropUnwantedWaiting();
  std::vector<int> stuck;
  for (int card = kCpu + 1; card < std::ssize(devices_); ++card) {
    if (devices_[card].Stuck(step.now, options_.card_timeout)) stuck.push_back(card);
  }
  return stuck;
}

bool Scheduler::AnyDeviceWorks() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(devices_, &DeviceSlot::tenure);
}

bool Scheduler::CanRun(const ServedModel& model) {
  Step step(*this);
  return std::isfinite(DemandOf(model, step.Views()).latency.count());
}

Scheduler::Snapshot Scheduler::snapshot() const {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot{backlogs_, options_.limit};
  for (DeviceSlot& device : devices_) snapshot.devices.push_back(device.Load(options_.now()));
  return snapshot;
}

void Scheduler::Close() {
  const std::lock_guard lock(mutex_);
  phase_ = std::max(phase_, Phase::kClosed);
}

bool Scheduler::WaitUntilEmpty(Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  return settled_.wait_for(lock, timeout, [this] { return Total(backlogs_).requests == 0; });
}

void Scheduler::Abort() {
  Step step(*this);
  phase_ = Phase::kAborted;
  step.DropUnwantedWaiting();
}

// A task picks its request when it starts, not when it is posted, so a request stays where Cancel
// can reach it until the last moment, and a live one gets the first free thread.
void Scheduler::DecodeNext() {
  Request* request = nullptr;
  {
    Step step(*this);
    --decodes_posted_;
    request = step.TakeWaiting();
    if (request != nullptr) ++decoding_[request->priority];
  }
  if (request != nullptr) {
    const Clock::time_point start = options_.now();
    absl::StatusOr<image::Frame> frame = request->Decode();
    request->times.decode = options_.now() - start;
    const absl::Status status = frame.status();
    if (status.ok()) {
      request->job.frame = *std::move(frame);
      request->record = suspects_.Find(*request, start);
    }

    Step step(*this);
    --decoding_[request->priority];
    if (status.ok())
      request->model->decode_time = Blend(request->model->decode_time, request->times.decode);
    status.ok() ? step.MakeReady(*request) : step.Complete(*request, status);
  }
  EndCallback();
}

void Scheduler::FinishBatch(const Batch& batch, const absl::Status& status) {
  const Clock::time_point now = options_.now();
  // A card that had already failed never saw the batch.
  const bool struck = !status.ok() && !absl::IsCancelled(status);
  for (Request* request : batch.requests) {
    if (struck) suspects_.Strike(*request, batch.device, batch.tenure, batch.alone, now);
    if (!status.ok()) continue;
    if (batch.device != kCpu && !request->record.struck.empty()) suspects_.Acquit(*request);
    request->served_by = batch.info;
    request->job.frame.pixels = image::Pixels();
    StageTimes& times = request->times;
    times.network = request->job.network_time;
    times.head = request->job.head_time;
    times.queue = std::max(now - request->received - times.total(), Clock::duration::zero());
  }
  if (status.ok()) options_.on_batch(*batch.requests.front()->model, *batch.info, batch.jobs);
  {
    Step step(*this);
    devices_[batch.device].Finish(step.now, batch, batch.tenure, status.ok());
    for (Request* request : batch.requests) {
      request->had_device_ = step.now;
      status.ok() ? step.Complete(*request, status) : step.MakeReady(*request);
    }
  }
  EndCallback();
}

void Scheduler::EndCallback() {
  const std::lock_guard lock(mutex_);
  if (--callbacks_ == 0) settled_.notify_all();
}

}  // namespace yolo::server
