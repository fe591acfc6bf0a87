#include "device/virtual/cards/commands.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <bit>
#include <csignal>

#include "device/virtual/cards/card.h"
#include "system/child_process.h"
#include "system/files.h"
#include "system/log.h"
#include "system/status.h"

namespace yolo::device::cards {
namespace {

namespace fs = std::filesystem;

// It is removed with the cards, so it must be new.
absl::StatusOr<fs::path> MakeFolder(const fs::path& wanted) {
  std::error_code error;
  std::string path = wanted.empty() ? fs::temp_directory_path(error) / "yolo-cards-XXXXXX"
                                    : fs::absolute(wanted, error);
  if (wanted.empty() ? mkdtemp(path.data()) == nullptr : mkdir(path.c_str(), S_IRWXU) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make the new folder " + path);
  }
  return path;
}

absl::Status StartCards(const RunOptions& options, const fs::path& folder) {
  mkdir((folder / "xclbin").c_str(), S_IRWXU);
  for (int i = 0; i < options.count; ++i) {
    const std::string& board = options.boards[i % options.boards.size()];
    const Floorplan floorplan(*core::FindBoard(board),
                              options.bank_bytes / Bank::kPageBytes * Bank::kPageBytes);
    RETURN_IF_ERROR(
        WriteFileAtomically(folder / "xclbin" / (board + ".xclbin"), {floorplan.Xclbin()}));
    RETURN_IF_ERROR(Card::Start(folder, i, floorplan, options.fidelity));
  }
  return absl::OkStatus();
}

// Writes a byte to `ready` once the cards are there.
[[noreturn]] void HostCards(const RunOptions& options, const fs::path& folder, pid_t parent,
                            Descriptor ready) {
  // A signal to the whole group must leave the cards there while the command winds down.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  close(STDOUT_FILENO);
  open("/dev/null", O_WRONLY);

  if (const absl::Status status = StartCards(options, folder); !status.ok()) {
    Log(status.message());
  } else if (write(ready.get(), "", 1) == 1) {
    for (int signal = 0; getppid() == parent;) sigwait(&signals, &signal);
  }
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  _exit(0);
}

}  // namespace

absl::Status RunWithCards(const RunOptions& options) {
  const std::string driver = ProgramFolder() / YOLO_VIRTUAL_DRIVER;
  if (access(driver.c_str(), R_OK) != 0) return absl::ErrnoToStatus(errno, driver);
  if (driver.find_first_of(" :") != std::string::npos) {
    return Invalid(
        driver, ": a preloaded library's path cannot have a space or a colon. Move the programs.");
  }
  ASSIGN_OR_RETURN(const fs::path folder, MakeFolder(options.folder));
  int ready[2];
  const pid_t self = getpid();
  const pid_t host = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
  if (host < 0) return absl::ErrnoToStatus(errno, "cannot start a process");
  if (host == 0) HostCards(options, folder, self, Descriptor(ready[1]));
  close(ready[1]);
  if (char byte = 0; read(ready[0], &byte, 1) != 1) return Invalid("the cards did not start");

  const char* const others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", (others != nullptr ? others + (":" + driver) : driver).c_str(), 1);
  setenv(kFolderVariable, folder.c_str(), 1);
  setenv("YOLO_XCLBIN", (folder / "xclbin").c_str(), 1);
  Log("simulated cards: ", options.count, ", in ", folder.string());
  std::vector<std::string> command = options.command;
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(words[0], words.data());
  return absl::ErrnoToStatus(errno, "cannot run " + command[0]);
}

absl::Status SetCards(const SetOptions& options) {
  std::vector<Request> requests;
  if (options.fault) requests.push_back({Call::kSetFault, static_cast<uint64_t>(*options.fault)});
  if (options.watts) requests.push_back({Call::kSetWatts, std::bit_cast<uint64_t>(*options.watts)});
  if (options.celsius)
    requests.push_back({Call::kSetCelsius, std::bit_cast<uint64_t>(*options.celsius)});
  std::vector<int> cards = options.cards;
  for (int i = 0; options.cards.empty() &&
                  (i == 0 || access(CardFolder(options.folder, i).c_str(), F_OK) == 0);
       ++i) {
    cards.push_back(i);
  }
  for (const int card : cards) {
    const std::string failure =
        absl::StrCat("cannot set card ", card, " in ", options.folder.string());
    const Descriptor socket(OpenSocket(CardFolder(options.folder, card), connect));
    if (socket.get() < 0) return absl::ErrnoToStatus(errno, failure);
    for (const Request& request : requests)
      RETURN_IF_ERROR(absl::ErrnoToStatus(Ask(socket.get(), request).error, failure));
  }
  return absl::OkStatus();
}

}  // namespace yolo::device::cards
