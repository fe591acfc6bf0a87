#include "device/card/outbox.h"

#include "system/status.h"

namespace yolo::device::card {
namespace {

absl::Status ReadResults(const v1::BatchResult& from, const Outbox::Batch& batch) {
  if (batch.self_test != nullptr ? from.results().empty()
                                 : from.results_size() != std::ssize(batch.jobs)) {
    return absl::DataLossError("it gave the wrong number of answers");
  }
  for (int i = 0; i < from.results_size(); ++i) {
    if (batch.self_test == nullptr) {
      RETURN_IF_ERROR(ReadResult(from.results(i), batch.shape, *batch.jobs[i]));
      continue;
    }
    Job answer{{.x = batch.self_test->frame.x, .y = batch.self_test->frame.y},
               batch.self_test->options};
    RETURN_IF_ERROR(ReadResult(from.results(i), batch.shape, answer));
    if (!SameAnswer(answer, *batch.self_test))
      return absl::DataLossError("it gave a wrong answer in the self-test");
  }
  return absl::OkStatus();
}

}  // namespace

void Outbox::Add(Batch batch) {
  std::unique_lock lock(mutex_);
  if (!failure_.ok()) {
    const absl::Status cancelled = absl::CancelledError(failure_.message());
    lock.unlock();
    return batch.done(cancelled);
  }
  const uint64_t id = ++last_id_;
  unsent_.batches.emplace_back(id, &batches_.emplace(id, std::move(batch)).first->second);
  lock.unlock();
  sendable_.notify_one();
}

void Outbox::Unload(uint64_t model) {
  const std::lock_guard lock(mutex_);
  unsent_.unload.push_back(model);
  sendable_.notify_one();
}

bool Outbox::Send(absl::FunctionRef<void(const Unsent&)> write) {
  std::unique_lock lock(mutex_);
  sendable_.wait(lock, [this] {
    return !failure_.ok() || !unsent_.batches.empty() || !unsent_.unload.empty();
  });
  if (!failure_.ok()) return false;
  const Unsent taken = std::exchange(unsent_, {});
  const uint64_t last = last_id_;
  lock.unlock();
  write(taken);
  lock.lock();
  last_sent_ = last;
  return true;
}

absl::Status Outbox::Answer(const v1::BatchResult& result) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(failure_);
  const auto found = batches_.find(result.id());
  if (found == batches_.end() || result.id() > last_sent_)
    return absl::DataLossError("it answered a batch that it was not given");
  RETURN_IF_ERROR(ReadResults(result, found->second));
  const auto node = batches_.extract(found);
  lock.unlock();
  node.mapped().done(absl::OkStatus());
  return absl::OkStatus();
}

bool Outbox::Fail(absl::Status why) {
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) return false;
  failure_ = std::move(why);
  sendable_.notify_all();
  broken_.notify_all();
  return true;
}

absl::Status Outbox::AwaitFailure(Seconds timeout) {
  std::unique_lock lock(mutex_);
  broken_.wait_for(lock, timeout, [this] { return !failure_.ok(); });
  return failure_;
}

void Outbox::FailBatches() {
  std::unique_lock lock(mutex_);
  const auto batches = std::exchange(batches_, {});
  const absl::Status aborted = absl::AbortedError(failure_.message());
  lock.unlock();
  for (const auto& [id, batch] : batches) batch.done(aborted);
}

}  // namespace yolo::device::card
