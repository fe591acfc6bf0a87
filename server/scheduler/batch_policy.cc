#include "server/scheduler/batch_policy.h"

#include <algorithm>
#include <cmath>

namespace yolo::server {
namespace {

constexpr Seconds kNever(INFINITY);

bool IsConfined(const Request& request) { return request.record.struck.size() >= kMaxStruck; }
bool HasStruck(const Request& request, const DeviceView& card) {
  return std::ranges::count(request.record.struck, card.index) > 0;
}
bool CanRun(const DeviceView& device, const Request& request) {
  return device.TimeFor(*request.model) < kNever;
}

int CardsFor(const Request& request, std::span<const DeviceView> devices) {
  return static_cast<int>(std::ranges::count_if(
      devices.subspan(kCpu + 1), [&](const DeviceView& card) { return CanRun(card, request); }));
}

bool MayTake(const DeviceView& device, const Request& request, std::span<const DeviceView> devices,
             Clock::time_point now) {
  if (!CanRun(device, request)) return false;
  if (device.index == kCpu || request.record.struck.empty()) return true;
  if (CanRun(devices[kCpu], request)) {
    return (request.record.on_trial && HasStruck(request, device)) ||
           (!IsConfined(request) && CardsFor(request, devices) > 1);
  }
  if (!IsConfined(request) || HasStruck(request, device)) return true;
  const auto struck_and_back = [&](const DeviceView& card) {
    return HasStruck(request, card) && CanRun(card, request);
  };
  return now - request.record.since > kWaitForStruck && CardsFor(request, devices) > 1 &&
         std::ranges::none_of(devices, struck_and_back);
}

// If it joins the device's backlog.
Seconds FinishIn(const DeviceView& device, const Request& request) {
  const Seconds time = device.TimeFor(*request.model);
  return std::max(time, device.backlog + time / device.cores);
}

class Planner {
 public:
  explicit Planner(const Situation& situation)
      : s_(situation), devices_(s_.devices.begin(), s_.devices.end()) {}

  std::optional<BatchChoice> Choose() {
    for (Request* request : s_.ready) {
      DeviceView* const device = Place(*request);
      if (device == nullptr) continue;
      if (MustRunAlone(*request)) {
        if (!choice_ && device->idle && device->free_lanes > 0)
          return BatchChoice{device->index, {request}, /*alone=*/true};
        device->free_lanes = 0;
        device->live_lane = false;
      }
      if (choice_ ? Joins(*request, *device) : HasLane(*device, *request)) Add(*request, *device);
      device->backlog += device->TimeFor(*request->model) / device->cores;
      if (choice_ && std::ssize(choice_->requests) == devices_[choice_->device].max_batch) break;
    }
    if (!choice_ && s_.undecoded > 0) HelpWithBacklog();
    return std::move(choice_);
  }

 private:
  Seconds Left(const Request& request) const { return request.deadline - s_.now; }

  bool MustRunAlone(const Request& request) const {
    return IsConfined(request) && !CanRun(devices_[kCpu], request);
  }

  // Cards need a thread that decodes for them.
  bool CpuCanSpareLane() const {
    return devices_[kCpu].free_lanes > (devices_[kCpu].lanes > 1 ? 1 : 0);
  }

  // A thread that bulk work took now would be missed by a live request that is not yet decoded.
  bool HasLane(const DeviceView& device, const Request& request) const {
    if (request.priority == kLive) return device.free_lanes > 0 || device.live_lane;
    return device.free_lanes > (device.index == kCpu ? s_.undecoded_live : 0);
  }

  DeviceView* Place(const Request& request) {
    DeviceView* card = nullptr;
    for (DeviceView& device : std::span(devices_).subspan(kCpu + 1)) {
      if (!MayTake(device, request, devices_, s_.now)) continue;
      if (card == nullptr || FinishIn(device, request) < FinishIn(*card, request)) card = &device;
    }
    DeviceView& cpu = devices_[kCpu];
    if (!CanRun(cpu, request)) return card;
    if (card == nullptr) return &cpu;

    const Seconds on_card = FinishIn(*card, request);
    const Seconds on_cpu = FinishIn(cpu, request);
    const Seconds wait = on_card - card->TimeFor(*request.model);
    const bool late = on_card > Left(request) && on_cpu <= Left(request);
    const bool delayed = wait > Seconds(0) &&
                         s_.now - request.received + wait > s_.max_queue_delay && on_cpu < on_card;
    return (late || delayed) && CpuCanSpareLane() ? &cpu : card;
  }

  // A batch is answered as a whole, so it must end by each of its deadlines.
  bool Joins(const Request& request, const DeviceView& device) const {
    const Request& first = *choice_->requests.front();
    if (device.index != choice_->device || request.model != first.model ||
        request.priority != first.priority || MustRunAlone(request)) {
      return false;
    }
    const auto images = std::ssize(choice_->requests) + 1;
    const Seconds length = device.TimeFor(*request.model) * images / device.cores;
    return images <= device.cores ||
           (length <= kLongestBatch && s_.devices[device.index].backlog + length <= least_left_);
  }

  void Add(Request& request, const DeviceView& device) {
    if (!choice_) choice_.emplace().device = device.index;
    choice_->requests.push_back(&request);
    least_left_ = std::min(least_left_, Left(request));
  }

  // A slow device loses to the fast ones for each of the few frames that are decoded. It should
  // still take one if it would be done before they are through all that waits.
  void HelpWithBacklog() {
    if (s_.ready.empty() || !s_.ready.back()->record.struck.empty()) return;
    Request& last = *s_.ready.back();
    double images_per_second = 0;
    double images = s_.undecoded;
    bool cards_full = true;
    for (const DeviceView& card : std::span(devices_).subspan(kCpu + 1)) {
      if (!CanRun(card, last)) continue;
      const double rate = card.cores / card.TimeFor(*last.model).count();
      images_per_second += rate;
      images += rate * card.backlog.count();
      cards_full &= card.free_lanes == 0;
    }
    if (images_per_second == 0) return;
    const Seconds horizon(images / images_per_second);
    for (const DeviceView& device : devices_) {
      const bool wanted =
          device.index != kCpu || (cards_full && horizon > s_.max_queue_delay && CpuCanSpareLane());
      if (wanted && HasLane(device, last) &&
          FinishIn(device, last) <= std::min(horizon, Left(last)))
        return Add(last, device);
    }
  }

  const Situation& s_;
  absl::InlinedVector<DeviceView, 16> devices_;  // With what has been pencilled in.
  std::optional<BatchChoice> choice_;
  Seconds least_left_ = kNever;
};

}  // namespace

Seconds DeviceView::TimeFor(const ServedModel& model) const {
  const bool routed =
      tenure != 0 && index < std::ssize(model.routes) && model.routes[index].tenure == tenure;
  return routed ? model.routes[index].per_image / duty : kNever;
}

std::optional<BatchChoice> ChooseBatch(const Situation& situation) {
  return Planner(situation).Choose();
}

bool HasDevice(const Request& request, std::span<const DeviceView> devices, Clock::time_point now) {
  return std::ranges::any_of(
      devices, [&](const DeviceView& device) { return MayTake(device, request, devices, now); });
}

}  // namespace yolo::server
