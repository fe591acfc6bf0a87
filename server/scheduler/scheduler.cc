#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"

namespace yolo::server {
namespace {

absl::Status Stopping() {
  return absl::UnavailableError("The server is stopping. Retry, on another server if possible.");
}

// Enough to occupy every thread, and to have a full batch at hand for every lane that frees up.
int MaxFrames(const Scheduler::Options& options) {
  int capacity = 0;
  for (const device::DeviceInfo& info : options.devices) capacity += info.lanes * info.max_batch;
  return std::max(capacity, options.threads);
}

}  // namespace

struct Scheduler::Batch : BatchChoice {
  std::vector<device::Job*> jobs;
};

// One change of the Scheduler's state. It holds the mutex while it lives. At its end it works out
// what can start now, lets go of the mutex, and only then calls devices, threads and requests, any
// of which may call back.
class Scheduler::Step {
 public:
  explicit Step(Scheduler& scheduler) : s_(scheduler), lock_(scheduler.mutex_) {}

  ~Step() {
    DropUnwanted(s_.ready_);
    const auto batches = TakeBatches();
    const int decodes = ReserveDecodes();
    s_.callbacks_ += decodes + static_cast<int>(batches.size());
    if (s_.queued_.requests == 0) s_.settled_.notify_all();
    lock_.unlock();

    for (const auto& batch : batches) Start(batch);
    for (int i = 0; i < decodes; ++i) s_.options_.post([&s = s_] { s.DecodeNext(); });
    for (const auto& [request, status] : completions_) request->Complete(status);
  }

  void Refuse(Request& request, absl::Status status) {
    completions_.emplace_back(&request, std::move(status));
  }

  // Its room is free before its client hears, so a client that sends the next at once finds it.
  void Complete(Request& request, absl::Status status) {
    --s_.queued_.requests;
    s_.queued_.bytes -= request.bytes;
    completions_.emplace_back(&request, std::move(status));
  }

  // Completes `request`, and says so, if there is no point in going on with it.
  bool DropIfUnwanted(Request& request) {
    // The deadline comes first because its passing also cancels a call.
    if (s_.options_.now() >= request.deadline) {
      Complete(request, absl::DeadlineExceededError("The deadline passed in the server's queue."));
    } else if (request.cancelled_) {
      Complete(request, absl::CancelledError("The request was cancelled."));
    } else if (s_.phase_ == Phase::kAborted) {
      Complete(request, Stopping());
    } else {
      return false;
    }
    return true;
  }

  template <typename Queue>
  void DropUnwanted(Queue& queue) {
    std::erase_if(queue, [this](Request* request) { return DropIfUnwanted(*request); });
  }

 private:
  absl::InlinedVector<std::shared_ptr<Batch>, 1> TakeBatches() {
    absl::InlinedVector<std::shared_ptr<Batch>, 1> batches;
    while (auto choice = ChooseBatch(s_.ready_, s_.devices_)) {
      ++s_.devices_[choice->device].busy_lanes;
      for (Request* request : choice->requests) std::erase(s_.ready_, request);
      batches.push_back(std::make_shared<Batch>(Batch{*std::move(choice)}));
    }
    return batches;
  }

  int ReserveDecodes() {
    const int room = s_.max_frames_ - s_.decoding_ - static_cast<int>(s_.ready_.size());
    const int wanted = std::min(room, static_cast<int>(s_.waiting_.size()));
    const int more = std::max(wanted - s_.decodes_posted_, 0);
    s_.decodes_posted_ += more;
    return more;
  }

  void Start(const std::shared_ptr<Batch>& batch) {
    for (Request* request : batch->requests) batch->jobs.push_back(&request->job);
    device::Program& program = *batch->requests.front()->model->programs[batch->device];
    program.Submit(batch->jobs,
                   [&s = s_, batch](const absl::Status& status) { s.FinishBatch(*batch, status); });
  }

  Scheduler& s_;
  std::unique_lock<std::mutex> lock_;
  absl::InlinedVector<std::pair<Request*, absl::Status>, 1> completions_;
};

Scheduler::Scheduler(Options options)
    : options_(std::move(options)), max_frames_(MaxFrames(options_)) {
  for (const device::DeviceInfo& info : options_.devices) devices_.push_back({.info = info});
}

Scheduler::~Scheduler() {
  std::unique_lock lock(mutex_);
  settled_.wait(lock, [this] { return callbacks_ == 0; });
}

void Scheduler::Submit(Request& request) {
  Step step(*this);
  absl::Status admitted =
      phase_ == Phase::kOpen ? Admit(request.bytes, queued_, options_.limit) : Stopping();
  if (!admitted.ok()) return step.Refuse(request, std::move(admitted));
  ++queued_.requests;
  queued_.bytes += request.bytes;
  waiting_.push_back(&request);
}

void Scheduler::Cancel(Request& request) {
  Step step(*this);
  request.cancelled_ = true;
  if (std::erase(waiting_, &request) > 0) step.DropIfUnwanted(request);
}

Scheduler::Snapshot Scheduler::snapshot() const {
  const std::lock_guard lock(mutex_);
  return {.queued = queued_, .limit = options_.limit, .devices = devices_};
}

void Scheduler::Close() {
  const std::lock_guard lock(mutex_);
  phase_ = std::max(phase_, Phase::kClosed);
}

bool Scheduler::WaitUntilEmpty(Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  return settled_.wait_for(lock, timeout, [this] { return queued_.requests == 0; });
}

void Scheduler::Abort() {
  Step step(*this);
  phase_ = Phase::kAborted;
  step.DropUnwanted(waiting_);
}

// A task picks its request when it starts, not when it is posted, so a request stays where Cancel
// can reach it until the last moment.
void Scheduler::DecodeNext() {
  Request* request = nullptr;
  {
    Step step(*this);
    --decodes_posted_;
    for (; request == nullptr && !waiting_.empty(); waiting_.pop_front()) {
      if (!step.DropIfUnwanted(*waiting_.front())) request = waiting_.front();
    }
    if (request != nullptr) ++decoding_;
  }
  if (request != nullptr) {
    const Clock::time_point start = options_.now();
    absl::StatusOr<image::Frame> frame = request->Decode();
    request->times.decode = options_.now() - start;

    Step step(*this);
    --decoding_;
    if (frame.ok()) {
      request->job.frame = *std::move(frame);
      ready_.push_back(request);
    } else {
      step.Complete(*request, frame.status());
    }
  }
  EndCallback();
}

void Scheduler::FinishBatch(const Batch& batch, const absl::Status& status) {
  const device::DeviceInfo& device = options_.devices[batch.device];
  absl::Status outcome;
  if (status.ok()) {
    const Clock::time_point now = options_.now();
    for (Request* request : batch.requests) {
      request->served_by = &device;
      StageTimes& times = request->times;
      times.network = request->job.network_time;
      times.head = request->job.head_time;
      times.queue = std::max(now - request->received - times.total(), Clock::duration::zero());
    }
    options_.on_batch(*batch.requests.front()->model, batch.device, batch.jobs);
  } else {
    // Whatever the device's own code, the request is not to blame.
    outcome = absl::InternalError(absl::StrCat(device.name, " failed: ", status.message()));
  }
  {
    Step step(*this);
    --devices_[batch.device].busy_lanes;
    for (Request* request : batch.requests) step.Complete(*request, outcome);
  }
  EndCallback();
}

void Scheduler::EndCallback() {
  const std::lock_guard lock(mutex_);
  if (--callbacks_ == 0) settled_.notify_all();
}

}  // namespace yolo::server
