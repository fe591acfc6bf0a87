#include "server/scheduler/step.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace yolo::server {
namespace {

// Of each priority. More would only fall out of the caches.
constexpr int kMaxFramesForCards = 64;

}  // namespace

Scheduler::Step::~Step() {
  std::erase_if(s_.ready_, [this](Request* request) { return DropIfUnwanted(*request); });
  const auto batches = TakeBatches();
  const int decodes = ReserveDecodes();
  s_.callbacks_ += decodes + static_cast<int>(batches.size());
  if (Total(s_.backlogs_).requests == 0) s_.settled_.notify_all();
  lock_.unlock();

  for (const auto& batch : batches) {
    batch->program->Submit(batch->jobs, [&s = s_, batch](const absl::Status& status) {
      s.FinishBatch(*batch, status);
    });
  }
  for (int i = 0; i < decodes; ++i) s_.options_.post([&s = s_] { s.DecodeNext(); });
  for (const auto& [request, status] : completions_) request->Complete(status);
}

std::span<const DeviceView> Scheduler::Step::Views() {
  s_.views_.clear();
  for (DeviceSlot& device : s_.devices_) s_.views_.push_back(device.View(now));
  return s_.views_;
}

void Scheduler::Step::Accept(Request& request, Seconds cost) {
  Backlog& backlog = s_.backlogs_[request.priority];
  ++backlog.requests;
  backlog.bytes += request.bytes;
  backlog.work += request.cost_ = cost;
  request.had_device_ = now;
  s_.waiting_[request.priority].push_back(&request);
}

void Scheduler::Step::Refuse(Request& request, absl::Status status) {
  completions_.emplace_back(&request, std::move(status));
}

void Scheduler::Step::MakeReady(Request& request) {
  const auto rank = [](const Request* it) { return std::pair(it->priority, it->received); };
  s_.ready_.insert(std::ranges::upper_bound(s_.ready_, rank(&request), {}, rank), &request);
}

void Scheduler::Step::Complete(Request& request, absl::Status status) {
  Backlog& backlog = s_.backlogs_[request.priority];
  backlog.bytes -= request.bytes;
  backlog.work = --backlog.requests > 0 ? backlog.work - request.cost_ : Seconds(0);
  completions_.emplace_back(&request, std::move(status));
}

bool Scheduler::Step::DropIfUnwanted(Request& request) {
  // The deadline comes first because its passing also cancels a call.
  if (now >= request.deadline) {
    Complete(request, absl::DeadlineExceededError("The deadline passed in the server's queue."));
  } else if (request.cancelled_) {
    Complete(request, absl::CancelledError("The request was cancelled."));
  } else if (s_.phase_ == Phase::kAborted) {
    Complete(request, Stopping());
  } else if (request.record.guilty && !s_.options_.cpu_serves) {
    Complete(request, absl::InternalError("This image has made cards fail again and again. A "
                                          "server with --cards prefer would run it on its CPU."));
  } else if (now - request.had_device_ > kWaitForDevice && !HasDevice(request, Views(), now)) {
    Complete(request,
             absl::UnavailableError(absl::StrCat(
                 request.record.struck.size() < kMaxStruck
                     ? "No card has come back"
                     : "Two cards failed with this image, which is therefore kept from the last",
                 ". Retry, on another server if possible.")));
  } else {
    return false;
  }
  return true;
}

void Scheduler::Step::NoteWhoHasDevice() {
  const std::span<const DeviceView> views = Views();
  const auto note = [&](Request* request) {
    if (HasDevice(*request, views, now)) request->had_device_ = now;
  };
  std::ranges::for_each(s_.ready_, note);
  for (const auto& queue : s_.waiting_) std::ranges::for_each(queue, note);
}

void Scheduler::Step::DropUnwantedWaiting() {
  for (auto& queue : s_.waiting_)
    std::erase_if(queue, [this](Request* request) { return DropIfUnwanted(*request); });
}

Request* Scheduler::Step::TakeWaiting() {
  for (const Priority priority : {kLive, kBulk}) {
    for (auto& queue = s_.waiting_[priority]; !queue.empty() && RoomToDecode(priority) > 0;) {
      Request* const request = queue.front();
      queue.pop_front();
      if (!DropIfUnwanted(*request)) return request;
    }
  }
  return nullptr;
}

absl::InlinedVector<std::shared_ptr<Scheduler::Batch>, 1> Scheduler::Step::TakeBatches() {
  const auto undecoded = [this](Priority priority) {
    return static_cast<int>(s_.waiting_[priority].size()) + s_.decoding_[priority];
  };
  absl::InlinedVector<std::shared_ptr<Batch>, 1> batches;
  while (!s_.ready_.empty()) {
    auto choice = ChooseBatch({now, Views(), s_.ready_, undecoded(kLive) + undecoded(kBulk),
                               undecoded(kLive), s_.options_.max_queue_delay});
    if (!choice) break;
    DeviceSlot& device = s_.devices_[choice->device];
    const Route& route = choice->requests.front()->model->routes[choice->device];
    Batch& batch = *batches.emplace_back(std::make_shared<Batch>(
        Batch{*std::move(choice), device.tenure(), device.info(), route.program}));
    for (Request* request : batch.requests) {
      std::erase(s_.ready_, request);
      request->job.urgent = request->priority == kLive;
      batch.jobs.push_back(&request->job);
    }
    device.Start(now, batch);
  }
  return batches;
}

// Enough to occupy every thread, and to have a batch at hand for whichever card frees a lane.
int Scheduler::Step::RoomToDecode(Priority priority) const {
  int for_cards = 0;
  for (const DeviceSlot& card : std::span(s_.devices_).subspan(kCpu + 1)) {
    if (card.tenure() != 0) for_cards += card.info()->max_batch;
  }
  // One that waits for a particular card must not keep others from the rest.
  const auto counts = [&](const Request* it) {
    return it->priority == priority &&
           (s_.options_.cpu_serves || it->record.struck.size() < kMaxStruck);
  };
  return std::max(s_.options_.cpu.cores, std::min(for_cards, kMaxFramesForCards)) -
         s_.decoding_[priority] - static_cast<int>(std::ranges::count_if(s_.ready_, counts));
}

int Scheduler::Step::ReserveDecodes() {
  int wanted = 0;
  for (const Priority priority : {kLive, kBulk}) {
    if (const auto& queue = s_.waiting_[priority]; !queue.empty())
      wanted += std::clamp<int>(RoomToDecode(priority), 0, queue.size());
  }
  const int more = std::max(wanted - s_.decodes_posted_, 0);
  s_.decodes_posted_ += more;
  return more;
}

}  // namespace yolo::server
