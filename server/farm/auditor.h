#ifndef YOLO_SERVER_FARM_AUDITOR_H_
#define YOLO_SERVER_FARM_AUDITOR_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "server/farm/audit_schedule.h"
#include "server/models/served_model.h"

namespace yolo::server {

// Checks some of one card's answers against the CPU's, after they have gone out. Thread-safe.
class Auditor : public std::enable_shared_from_this<Auditor> {
 public:
  explicit Auditor(int every) : schedule_(every) {}

  // The most of the time that these audits may take.
  void SetShare(double share) { share_ = share; }

  // A Program that passes its batches on to `program`. `on_mismatch` may be called on any thread,
  // as long as the CPU's threads run.
  std::shared_ptr<device::Program> Watch(std::shared_ptr<device::Program> program,
                                         std::weak_ptr<const ServedModel> model,
                                         std::function<void()> on_mismatch);

  int64_t matches() const { return matches_; }
  int64_t mismatches() const { return mismatches_; }

 private:
  class Watched;

  std::atomic<double> share_ = 1;
  std::atomic<int64_t> matches_ = 0;
  std::atomic<int64_t> mismatches_ = 0;
  std::mutex mutex_;
  AuditSchedule schedule_;  // Guarded by mutex_.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_AUDITOR_H_
