#ifndef YOLO_SERVER_SCHEDULER_SUSPECTS_H_
#define YOLO_SERVER_SCHEDULER_SUSPECTS_H_

#include <map>
#include <mutex>

#include "server/scheduler/request.h"

namespace yolo::server {

// Remembers the images that cards have failed with, so that sending one again gives it no chance at
// the others. Most are innocent, so now and then one copy is put on trial. Thread-safe.
class Suspects {
 public:
  // Adds to the request's record. Copies in one `tenure` of a card count once.
  void Strike(Request& request, int card, uint64_t tenure, bool alone, Clock::time_point now);
  // A card has answered it.
  void Acquit(const Request& request);
  // Costs nothing while there are none.
  Record Find(const Request& request, Clock::time_point now);

 private:
  struct Entry {
    Record record;
    std::pair<int, uint64_t> last_struck;
    Seconds between_trials{0.5};
    Clock::time_point next_trial;
  };

  std::mutex mutex_;
  std::map<size_t, Entry> entries_;  // By hash. Guarded by mutex_.
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_SCHEDULER_SUSPECTS_H_
