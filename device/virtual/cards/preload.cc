// Loaded ahead of the C library, this puts virtual cards where the kernel's would be. XRT's own
// libraries run unchanged above it.
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "device/virtual/cards/render_node.h"

// The C library's own.
#define YOLO_NEXT(name)                                                                    \
  [] {                                                                                     \
    static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name)); \
    return next;                                                                           \
  }()

namespace yolo::device::cards {
namespace {

// By descriptor. Every close, ioctl and poll of the process looks here, even after a fork, so there
// is no lock.
std::array<std::atomic<RenderNode*>, 4096> nodes;
// A Zynq's sensors are its host's, so a process sees those of the card that it opened last.
std::atomic<int> last_card = -1;

RenderNode* NodeOf(int fd) {
  return fd >= 0 && fd < std::ssize(nodes) ? nodes[fd].load() : nullptr;
}

// Allocates only for a path that it changes, since an allocator may itself open files.
class Redirected {
 public:
  explicit Redirected(const char* path) : path_(path) {
    const char* const folder = std::getenv(kFolderVariable);
    if (folder == nullptr || path == nullptr) return;
    const std::string_view view = path;
    constexpr std::string_view kSensors = "/sys/class/hwmon";
    if (view.starts_with("/sys/bus/pci/") || view.starts_with("/dev/dri/") ||
        view.starts_with("/dev/xfpga/")) {
      changed_ = folder + std::string(view);
    } else if (view.starts_with(kSensors) && last_card >= 0) {
      changed_ = CardFolder(folder, last_card) + "/hwmon" + (path + kSensors.size());
    }
  }

  bool changed() const { return !changed_.empty(); }
  const char* get() const { return changed() ? changed_.c_str() : path_; }

 private:
  const char* path_;
  std::string changed_;
};

int Open(int folder, const char* path, int flags, mode_t mode) {
  const Redirected target(path);
  constexpr std::string_view kNode = "/dev/dri/renderD";
  if (!target.changed() || !std::string_view(path).starts_with(kNode)) {
    return YOLO_NEXT(openat64)(folder, target.get(), flags, mode);
  }
  if (access(target.get(), R_OK | W_OK) != 0) return -1;
  const int card =
      static_cast<int>(std::strtol(path + kNode.size(), nullptr, 10)) - kFirstRenderNode;
  std::unique_ptr<RenderNode> node =
      RenderNode::Open(CardFolder(std::getenv(kFolderVariable), card));
  if (node == nullptr) return -1;
  const int fd = node->fd();
  if (fd >= std::ssize(nodes)) {
    close(fd);
    errno = EMFILE;
    return -1;
  }
  last_card = card;
  nodes[fd] = node.release();
  return fd;
}

}  // namespace
}  // namespace yolo::device::cards

using yolo::device::cards::NodeOf;
using yolo::device::cards::Redirected;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
#pragma GCC visibility push(default)
extern "C" {

#define YOLO_OPEN(name, folder, ...)                                         \
  int name(__VA_ARGS__ __VA_OPT__(, ) const char* path, int flags, ...) {    \
    va_list rest;                                                            \
    va_start(rest, flags);                                                   \
    const mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                            \
    return yolo::device::cards::Open(folder, path, flags, mode);             \
  }
YOLO_OPEN(open, AT_FDCWD)
YOLO_OPEN(open64, AT_FDCWD)
YOLO_OPEN(openat, folder, int folder)
YOLO_OPEN(openat64, folder, int folder)
int __open_2(const char* path, int flags) { return open(path, flags); }

FILE* fopen(const char* path, const char* mode) {
  return YOLO_NEXT(fopen)(Redirected(path).get(), mode);
}
FILE* fopen64(const char* path, const char* mode) {
  return YOLO_NEXT(fopen64)(Redirected(path).get(), mode);
}
DIR* opendir(const char* path) { return YOLO_NEXT(opendir)(Redirected(path).get()); }
int access(const char* path, int mode) noexcept {
  return YOLO_NEXT(access)(Redirected(path).get(), mode);
}
int stat(const char* path, struct stat* out) noexcept {
  return YOLO_NEXT(stat)(Redirected(path).get(), out);
}
int stat64(const char* path, struct stat64* out) noexcept {
  return YOLO_NEXT(stat64)(Redirected(path).get(), out);
}

int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  auto* const node = NodeOf(fd);
  if (node == nullptr) return YOLO_NEXT(ioctl)(fd, request, argument);
  const int error = node->Control(request, argument);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

// The C library declares that poll only writes to `files`.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
int poll(pollfd* files, nfds_t count, int timeout_ms) {
  auto* const node = count == 1 ? NodeOf(files->fd) : nullptr;
  if (node == nullptr) return YOLO_NEXT(poll)(files, count, timeout_ms);
  files->revents = node->Poll(timeout_ms) ? POLLIN : 0;
  return files->revents != 0 ? 1 : 0;
}

int close(int fd) {
  if (NodeOf(fd) != nullptr) delete yolo::device::cards::nodes[fd].exchange(nullptr);
  return YOLO_NEXT(close)(fd);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
