#ifndef YOLO_DEVICE_VIRTUAL_CARDS_COMPUTE_UNIT_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_COMPUTE_UNIT_H_

#include <ert.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "device/virtual/cards/fault.h"
#include "device/virtual/cards/kernel.h"

namespace yolo::device::cards {

// Runs a kernel's commands in order, on a thread of its own, and suffers its card's faults.
// Thread-safe. It is never destroyed, since a simulation cannot be interrupted.
class ComputeUnit {
 public:
  struct Command {
    int holder;
    std::vector<Argument> arguments;
    std::function<void(ert_cmd_state)> end;
  };

  // `make` is called on the unit's thread, for its first command. `reset_card` may come from there
  // too.
  ComputeUnit(std::function<std::unique_ptr<Kernel>()> make, bool is_head,
              std::function<void()> reset_card);

  void Push(Command command);
  // Drops a holder's commands. Returns whether one of them was being held up by a fault.
  bool Abandon(int holder);
  void SetFault(Fault fault);

 private:
  [[noreturn]] void Work();
  ert_cmd_state Execute(const Command& command, Fault fault, Clock::time_point start);

  const std::function<std::unique_ptr<Kernel>()> make_;
  const bool is_head_;
  const std::function<void()> reset_card_;
  std::unique_ptr<Kernel> kernel_;
  Clock::time_point free_at_;  // In the card's own time, which waking a thread does not delay.

  std::mutex mutex_;  // Guards the two below.
  std::deque<std::pair<Command, Clock::time_point>> queue_;
  Fault fault_ = Fault::kNone;
  std::condition_variable changed_;
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_COMPUTE_UNIT_H_
