#ifndef YOLO_DEVICE_XRT_DISPATCHER_H_
#define YOLO_DEVICE_XRT_DISPATCHER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "device/xrt/resident_model.h"

namespace yolo::device::worker {

// Spreads batches over a card's cores. Each core has a queue, and threads that take one run at a
// time through upload, compute and download, so that these overlap. Thread-safe. It is never
// destroyed, since a thread may be stuck in the driver.
class Dispatcher {
 public:
  // `report` is called on those threads, with each batch's result or with a fault.
  Dispatcher(int cores, std::function<void(const card::v1::Event&)> report);

  // `inputs` are the order's images.
  void Submit(const card::v1::Batch& order, std::shared_ptr<ResidentModel> model,
              std::vector<card::Input> inputs);

 private:
  struct Batch;
  struct Run {
    std::shared_ptr<Batch> batch;
    Clock::time_point yields_until;  // To urgent ones.
    ResidentModel::Form* form;
    std::vector<const card::Input*> inputs;
    std::vector<card::v1::Result*> results;
  };
  struct Core {
    std::deque<Run> queue;
    Seconds work{};  // Queued or running.
    std::condition_variable queued;
  };

  void Work(int core, int thread);

  const std::function<void(const card::v1::Event&)> report_;
  std::mutex mutex_;  // Guards the cores, and each batch's count of runs.
  std::vector<Core> cores_;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_DISPATCHER_H_
