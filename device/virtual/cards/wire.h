// What passes between a virtual card and the processes that hold it.
//
// A card lives in the process of yolo-virtual-cards, and has a socket and a block of shared memory.
// The block starts with a Status. The rest is the banks, and the host's pages of mapped buffers.
#ifndef YOLO_DEVICE_VIRTUAL_CARDS_WIRE_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_WIRE_H_

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <string>

namespace yolo::device::cards {

// Names the folder that stands in for /sys and /dev.
inline constexpr char kFolderVariable[] = "YOLO_VIRTUAL_CARDS";
constexpr int kFirstRenderNode = 128;

// It has "socket", "memory" and "hwmon".
inline std::string CardFolder(const std::string& folder, int card) {
  return folder + "/card" + std::to_string(card);
}

struct Status {
  void Announce() {
    ++completions;
    syscall(SYS_futex, &completions, FUTEX_WAKE, INT_MAX);
  }
  // May return early. A null `timeout` stands for none.
  void Await(uint32_t seen, const timespec* timeout) {
    syscall(SYS_futex, &completions, FUTEX_WAIT, seen, timeout);
  }

  std::atomic<uint32_t> completions;
  // The errno that these calls fail with, or 0.
  std::atomic<int> sync_error;
  std::atomic<int> execute_error;
};

enum class Call : uint64_t {
  kLoad,      // a, b: the xclbin's UUID.
  kAllocate,  // a: bytes. b: bank, or kNoBank. c: whether it needs pages on the host.
  kFree,      // a: handle.
  kClaim,     // a: compute unit. b: whether no other process may have it too.
  kRelease,   // a: compute unit.
  kExecute,   // a: handle of the command. There is no Reply.
  // These are not the driver's.
  kSetFault,    // a: a Fault.
  kSetWatts,    // a: the bits of a double; NaN for no sensor.
  kSetCelsius,  // The same.
};
constexpr uint64_t kNoBank = UINT64_MAX;

struct Request {
  Call call;
  uint64_t a = 0;
  uint64_t b = 0;
  uint64_t c = 0;
};

struct Reply {
  int error = 0;  // An errno. The rest is kAllocate's.
  uint32_t handle = 0;
  uint64_t address = 0;  // As the card's kernels see it.
  // In the shared memory.
  uint64_t card_offset = 0;
  uint64_t host_offset = 0;
};

// Gives a socket to `attach`, which is connect or bind. -1, with errno, if that fails.
inline int OpenSocket(const std::string& card_folder,
                      int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = card_folder + "/socket";
  errno = ENAMETOOLONG;
  if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size()) return -1;
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (attach(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return fd;
  const int error = errno;
  close(fd);
  errno = error;
  return -1;
}

template <typename Message>
bool Send(int socket, const Message& message) {
  return TEMP_FAILURE_RETRY(send(socket, &message, sizeof message, MSG_NOSIGNAL)) == sizeof message;
}

template <typename Message>
bool Receive(int socket, Message& message) {
  return TEMP_FAILURE_RETRY(recv(socket, &message, sizeof message, 0)) == sizeof message;
}

inline Reply Ask(int socket, const Request& request) {
  Reply reply;
  return Send(socket, request) && Receive(socket, reply) ? reply : Reply{ENODEV};
}

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_WIRE_H_
