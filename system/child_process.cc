#include "system/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "absl/strings/str_cat.h"
#include "system/descriptor.h"

namespace yolo {

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> command,
                                                                  const std::vector<int>& files) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // By way of higher numbers, so that placing one cannot overwrite the next.
  const int end = STDERR_FILENO + 1 + static_cast<int>(files.size());
  std::vector<Descriptor> copies;
  for (int place = STDERR_FILENO + 1; const int file : files) {
    posix_spawn_file_actions_adddup2(
        &actions, copies.emplace_back(fcntl(file, F_DUPFD_CLOEXEC, end)).get(), place++);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, end);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  pid_t id = 0;
  const int error = posix_spawn(&id, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + command[0]);
  return std::unique_ptr<ChildProcess>(new ChildProcess(id));
}

ChildProcess::~ChildProcess() {
  if (!fate_.empty()) return;
  kill(id_, SIGKILL);
  std::thread([id = id_] { waitpid(id, nullptr, 0); }).detach();
}

std::string ChildProcess::Fate(std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds kPause(5);
  for (; fate_.empty(); patience -= kPause) {
    if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) {
      fate_ = DescribeEnd(status);
    } else if (patience.count() <= 0) {
      break;
    } else {
      std::this_thread::sleep_for(kPause);
    }
  }
  return fate_;
}

std::string DescribeEnd(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return absl::StrCat("exited with status ", WEXITSTATUS(wait_status));
  const char* const name = sigabbrev_np(WTERMSIG(wait_status));
  return name != nullptr ? absl::StrCat("was killed by SIG", name) : "was killed";
}

std::filesystem::path ProgramFolder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

}  // namespace yolo
