#ifndef YOLO_SYSTEM_CHILD_PROCESS_H_
#define YOLO_SYSTEM_CHILD_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo {

// A program that this one has started. It has a process group of its own, so a terminal's Ctrl-C
// does not reach it. Not thread-safe.
class ChildProcess {
 public:
  // `files` become its descriptors 3, 4 and so on. It shares standard error, and nothing else.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(std::vector<std::string> command,
                                                             const std::vector<int>& files);
  // Kills it. Never blocks, as a process that is stuck in a driver may not end for a long time.
  ~ChildProcess();

  // Such as "was killed by SIGBUS". Empty if it is still running after `patience`.
  std::string Fate(std::chrono::milliseconds patience);

 private:
  explicit ChildProcess(pid_t id) : id_(id) {}

  const pid_t id_;
  std::string fate_;
};

// As Fate does, for what waitpid gave.
std::string DescribeEnd(int wait_status);

// The folder of the running program.
std::filesystem::path ProgramFolder();

}  // namespace yolo

#endif  // YOLO_SYSTEM_CHILD_PROCESS_H_
