#ifndef YOLO_DEVICE_XRT_COMMAND_H_
#define YOLO_DEVICE_XRT_COMMAND_H_

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "device/xrt/xrt_api.h"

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
      auto& command = *static_cast<Command*>(self);
      const std::lock_guard lock(command.mutex_);
      command.state_ = state;
      command.ended_.notify_one();
    };
    run_.add_callback(ERT_CMD_STATE_COMPLETED, ended, this);
  }

  // Throws unless it completes. There is no timeout: a run that hangs cannot safely be given up
  // from within the process, so the server's watchdog ends the process, and the driver the run.
  void Execute() {
    run_.start();
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return state_.has_value(); });
    if (const ert_cmd_state state = *std::exchange(state_, std::nullopt);
        state != ERT_CMD_STATE_COMPLETED) {
      throw std::runtime_error(
          absl::StrCat("the driver ended a command with an error (state ", state, ")"));
    }
  }

 private:
  xrt::run run_;
  std::mutex mutex_;
  std::optional<ert_cmd_state> state_;  // Guarded by mutex_.
  std::condition_variable ended_;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_COMMAND_H_
