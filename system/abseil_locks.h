#ifndef YOLO_SYSTEM_ABSEIL_LOCKS_H_
#define YOLO_SYSTEM_ABSEIL_LOCKS_H_

#include "absl/synchronization/mutex.h"

namespace yolo {

// Debian builds Abseil with its search for deadlocks on, which takes a process-wide lock for each
// of gRPC's own. Call this first in a program that uses gRPC.
inline void SpeedUpAbseilLocks() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace yolo

#endif  // YOLO_SYSTEM_ABSEIL_LOCKS_H_
