#ifndef YOLO_DEVICE_VIRTUAL_CARDS_RENDER_NODE_H_
#define YOLO_DEVICE_VIRTUAL_CARDS_RENDER_NODE_H_

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "device/virtual/cards/dma_engine.h"
#include "device/virtual/cards/wire.h"
#include "system/descriptor.h"

namespace yolo::device::cards {

// One open /dev/dri/renderD*, as XRT 2.13 expects it of the xocl driver. Thread-safe.
class RenderNode {
 public:
  // Null, with errno, if it fails.
  static std::unique_ptr<RenderNode> Open(const std::string& card_folder);
  ~RenderNode();

  // Of the card's shared memory, so that mmap needs no imitating. Whoever opened the node closes
  // it.
  int fd() const { return fd_; }

  // Returns 0 or an errno.
  int Control(unsigned long request, void* argument);
  // Returns whether a command has ended since it last said so.
  bool Poll(int timeout_ms);

 private:
  struct Buffer {
    Reply place;
    uint64_t size;
    uint32_t flags;
    uint8_t* host;
  };

  RenderNode(Descriptor socket, int fd, std::span<uint8_t> memory);
  Status& status() const { return *reinterpret_cast<Status*>(memory_.data()); }
  Reply Tell(const Request& request);
  template <typename Arguments>
  int Allocate(Arguments& arguments, uint8_t* host);
  template <typename Arguments, typename Body>
  int WithBuffer(void* argument, const Body& body);

  const Descriptor socket_;
  const int fd_;
  const std::span<uint8_t> memory_;
  std::atomic<uint32_t> completions_seen_;
  std::mutex mutex_;  // Guards the buffers, and keeps each Reply with its Request.
  std::map<uint32_t, Buffer> buffers_;
  DmaEngine dma_;
};

}  // namespace yolo::device::cards

#endif  // YOLO_DEVICE_VIRTUAL_CARDS_RENDER_NODE_H_
