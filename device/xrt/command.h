#ifndef YOLO_DEVICE_XRT_COMMAND_H_
#define YOLO_DEVICE_XRT_COMMAND_H_

#include <atomic>
#include <stdexcept>

#include "device/xrt/xrt_api.h"
#include "system/clock.h"
#include "system/semaphore.h"

namespace yolo::device::worker {

// A kernel's run with fixed arguments, which can be made again and again. One thread at a time.
class Command {
 public:
  template <typename... Arguments>
  explicit Command(const xrt::kernel& kernel, const Arguments&... arguments) : run_(kernel) {
    int index = 0;
    (run_.set_arg(index++, arguments), ...);
    // XRT's own thread then does all the waiting. Threads that wait by themselves share a lock, and
    // one can sleep through its run's end.
    const auto ended = [](const void* /*run*/, ert_cmd_state state, void* self) {
      static_cast<Command*>(self)->End(state);
    };
    run_.add_callback(ERT_CMD_STATE_COMPLETED, ended, this);
  }

  // Returns when it ended, and throws unless it completed. `next` follows it without waking this
  // thread in between.
  //
  // There is no timeout: a run that hangs cannot safely be given up from within the process, so the
  // server's watchdog ends the process, and the driver the run.
  Clock::time_point Execute(Command* next = nullptr) {
    next_ = next;
    run_.start();
    if (next != nullptr) next->Await();
    return Await();
  }

 private:
  void End(ert_cmd_state state) {
    Command* const next = next_;
    state_ = state;
    end_ = Clock::now();
    ended_.Post();
    if (next == nullptr) return;
    const auto start = [&] { return next->run_.start(), absl::OkStatus(); };
    if (state != ERT_CMD_STATE_COMPLETED || !Try("", start).ok())
      next->End(state != ERT_CMD_STATE_COMPLETED ? state : ERT_CMD_STATE_ERROR);
  }

  Clock::time_point Await() {
    ended_.Wait();
    if (const ert_cmd_state state = state_; state != ERT_CMD_STATE_COMPLETED) {
      throw std::runtime_error(
          absl::StrCat("the driver ended a command with an error (state ", state, ")"));
    }
    return end_;
  }

  xrt::run run_;
  std::atomic<Command*> next_ = nullptr;
  std::atomic<ert_cmd_state> state_;
  std::atomic<Clock::time_point> end_;
  Semaphore ended_;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_COMMAND_H_
