#include "server/process/signals.h"

#include <unistd.h>

#include <csignal>
#include <string_view>
#include <tuple>

namespace yolo::server {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

void GiveUp(int /*signal*/) {
  constexpr std::string_view kMessage = "yolo-server: work is still running; exiting without it\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

}  // namespace

void HoldStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool WaitForStopSignal(std::chrono::milliseconds timeout) {
  const sigset_t signals = StopSignals();
  const timespec wait{.tv_sec = static_cast<time_t>(timeout.count() / 1000),
                      .tv_nsec = static_cast<long>(timeout.count() % 1000 * 1'000'000)};
  if (sigtimedwait(&signals, nullptr, &wait) < 0) return false;
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return true;
}

void ExitAtTheLatestIn(std::chrono::seconds timeout) {
  std::signal(SIGALRM, GiveUp);
  alarm(timeout.count());
}

}  // namespace yolo::server
