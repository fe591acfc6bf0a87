#include "device/virtual/cards/render_node.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xclbin.h>
#include <xocl_ioctl.h>
#include <xrt_mem.h>

#include <array>
#include <bit>

namespace yolo::device::cards {
namespace {

// The numbers of the kernel's DRM interface.
constexpr unsigned kVersion = 0x00;
constexpr unsigned kCloseBuffer = 0x09;
constexpr unsigned kDriver = 0x40;

struct CloseBuffer {
  uint32_t handle;
};

constexpr uint32_t kBankBits = 0xFFFF;

}  // namespace

std::unique_ptr<RenderNode> RenderNode::Open(const std::string& card_folder) {
  Descriptor socket(OpenSocket(card_folder, connect));
  if (socket.get() < 0) return nullptr;
  Descriptor file(open((card_folder + "/memory").c_str(), O_RDWR | O_CLOEXEC));
  if (file.get() < 0) return nullptr;
  const auto size = static_cast<size_t>(lseek(file.get(), 0, SEEK_END));
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return nullptr;
  return std::unique_ptr<RenderNode>(
      new RenderNode(std::move(socket), file.Release(), {static_cast<uint8_t*>(start), size}));
}

RenderNode::RenderNode(Descriptor socket, int fd, std::span<uint8_t> memory)
    : socket_(std::move(socket)),
      fd_(fd),
      memory_(memory),
      completions_seen_(status().completions.load()) {}

RenderNode::~RenderNode() { munmap(memory_.data(), memory_.size()); }

Reply RenderNode::Tell(const Request& request) {
  const std::lock_guard lock(mutex_);
  return Ask(socket_.get(), request);
}

template <typename Arguments>
int RenderNode::Allocate(Arguments& arguments, uint8_t* host) {
  const bool command = (arguments.flags & XCL_BO_FLAGS_EXECBUF) != 0;
  const Reply place = Tell({Call::kAllocate, arguments.size,
                            command ? kNoBank : arguments.flags & kBankBits, host == nullptr});
  if (place.error != 0) return place.error;
  const std::lock_guard lock(mutex_);
  arguments.handle = place.handle;
  buffers_[place.handle] = {place, arguments.size, arguments.flags,
                            host != nullptr ? host : &memory_[place.host_offset]};
  return 0;
}

template <typename Arguments, typename Body>
int RenderNode::WithBuffer(void* argument, const Body& body) {
  auto& arguments = *static_cast<Arguments*>(argument);
  std::unique_lock lock(mutex_);
  const auto found = buffers_.find(arguments.handle);
  if (found == buffers_.end()) return ENOENT;
  const Buffer buffer = found->second;
  lock.unlock();
  return body(arguments, buffer);
}

int RenderNode::Control(unsigned long request, void* argument) {
  switch (_IOC_NR(request)) {
    case kVersion:
      return 0;
    case kDriver + DRM_XOCL_READ_AXLF: {
      const auto uuid = std::bit_cast<std::array<uint64_t, 2>>(
          static_cast<drm_xocl_axlf*>(argument)->xclbin->m_header.uuid);
      return Tell({Call::kLoad, uuid[0], uuid[1]}).error;
    }
    case kDriver + DRM_XOCL_CTX: {
      const auto& it = *static_cast<drm_xocl_ctx*>(argument);
      return Tell({it.op == XOCL_CTX_OP_ALLOC_CTX ? Call::kClaim : Call::kRelease, it.cu_index,
                   it.flags & XOCL_CTX_EXCLUSIVE})
          .error;
    }
    case kDriver + DRM_XOCL_CREATE_BO:
      return Allocate(*static_cast<drm_xocl_create_bo*>(argument), nullptr);
    case kDriver + DRM_XOCL_USERPTR_BO: {
      auto& it = *static_cast<drm_xocl_userptr_bo*>(argument);
      return Allocate(it, std::bit_cast<uint8_t*>(static_cast<uintptr_t>(it.addr)));
    }
    case kCloseBuffer: {
      const uint32_t handle = static_cast<CloseBuffer*>(argument)->handle;
      const std::lock_guard lock(mutex_);
      buffers_.erase(handle);
      return Ask(socket_.get(), {Call::kFree, handle}).error;
    }
    case kDriver + DRM_XOCL_MAP_BO:
      return WithBuffer<drm_xocl_map_bo>(argument, [](auto& it, const Buffer& buffer) {
        it.offset = buffer.place.host_offset;
        return 0;
      });
    case kDriver + DRM_XOCL_INFO_BO:
      return WithBuffer<drm_xocl_info_bo>(argument, [](auto& it, const Buffer& buffer) {
        it = {it.handle, buffer.flags, buffer.size, buffer.place.address};
        return 0;
      });
    case kDriver + DRM_XOCL_SYNC_BO:
      return WithBuffer<drm_xocl_sync_bo>(argument, [this](const auto& it, const Buffer& buffer) {
        if (buffer.place.card_offset == 0 || it.offset > buffer.size ||
            it.size > buffer.size - it.offset)
          return EINVAL;
        if (const int error = status().sync_error) return error;
        uint8_t* const card = &memory_[buffer.place.card_offset + it.offset];
        uint8_t* const host = buffer.host + it.offset;
        it.dir == DRM_XOCL_SYNC_BO_TO_DEVICE ? dma_.Copy(card, host, it.size)
                                             : dma_.Copy(host, card, it.size);
        return 0;
      });
    case kDriver + DRM_XOCL_EXECBUF:
      if (const int error = status().execute_error) return error;
      return Send(socket_.get(),
                  Request{Call::kExecute, static_cast<drm_xocl_execbuf*>(argument)->exec_bo_handle})
                 ? 0
                 : ENODEV;
    default:
      return ENOTTY;
  }
}

bool RenderNode::Poll(int timeout_ms) {
  const timespec timeout{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000};
  const uint32_t seen = completions_seen_;
  if (status().completions == seen) status().Await(seen, timeout_ms < 0 ? nullptr : &timeout);
  return (completions_seen_ = status().completions.load()) != seen;
}

}  // namespace yolo::device::cards
