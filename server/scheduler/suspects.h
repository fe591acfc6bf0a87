#ifndef YOLO_SERVER_SCHEDULER_SUSPECTS_H_
#define YOLO_SERVER_SCHEDULER_SUSPECTS_H_

#include <deque>
#include <mutex>

#include "server/scheduler/request.h"

namespace yolo::server {

// Remembers for a while the images that have struck kMaxStruck cards, so that sending one again
// does not give it a chance at the others. Thread-safe.
class Suspects {
 public:
  void Add(const Request& request, Clock::time_point now);
  // Costs nothing while there are none.
  Struck Find(const Request& request, Clock::time_point now);

 private:
  struct Entry {
    size_t hash;
    Struck struck;
    Clock::time_point expires;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;  // Oldest first. Guarded by mutex_.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_SUSPECTS_H_
