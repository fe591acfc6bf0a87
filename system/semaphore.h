#ifndef YOLO_SYSTEM_SEMAPHORE_H_
#define YOLO_SYSTEM_SEMAPHORE_H_

#include <semaphore.h>
#include <unistd.h>

#include <cerrno>

namespace yolo {

// The cheapest way to wake one thread. Unlike GCC's std::counting_semaphore it never spins, and
// whoever waited may destroy it at once.
class Semaphore {
 public:
  Semaphore() { sem_init(&count_, 0, 0); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { sem_destroy(&count_); }

  void Post() { sem_post(&count_); }
  void Wait() { TEMP_FAILURE_RETRY(sem_wait(&count_)); }

 private:
  sem_t count_;
};

}  // namespace yolo

#endif  // YOLO_SYSTEM_SEMAPHORE_H_
