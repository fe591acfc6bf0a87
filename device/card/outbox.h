#ifndef YOLO_DEVICE_CARD_OUTBOX_H_
#define YOLO_DEVICE_CARD_OUTBOX_H_

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "device/card/card.h"
#include "device/card/protocol.h"

namespace yolo::device::card {

// A card's batches, from being submitted until they are answered, and its first failure.
// Thread-safe.
class Outbox {
 public:
  struct Batch {
    uint64_t model;
    ModelShape shape;
    std::span<Job* const> jobs;
    const Job* self_test;  // Instead of `jobs`.
    std::function<void(absl::Status)> done;
  };
  struct Unsent {
    std::vector<std::pair<uint64_t, const Batch*>> batches;  // With their ids.
    std::vector<uint64_t> unload;
  };

  void Add(Batch batch);
  void Unload(uint64_t model);

  // For the one sender. Waits for something to send, and calls `write` on it. The batches cannot
  // end meanwhile. Returns false after a failure.
  bool Send(absl::FunctionRef<void(const Unsent&)> write);
  // Ends a batch, unless the result does not fit it or there has been a failure.
  absl::Status Answer(const v1::BatchResult& result);

  // Returns whether it is the first.
  bool Fail(absl::Status why);
  absl::Status AwaitFailure(Seconds timeout);
  // After Fail, once nothing sends or answers any more.
  void FailBatches();

 private:
  std::mutex mutex_;  // Guards the fields below.
  absl::Status failure_;
  std::map<uint64_t, Batch> batches_;
  uint64_t last_id_ = 0;
  uint64_t last_sent_ = 0;
  Unsent unsent_;
  std::condition_variable sendable_;
  std::condition_variable broken_;
};

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_OUTBOX_H_
