#ifndef YOLO_DEVICE_XRT_BUFFER_H_
#define YOLO_DEVICE_XRT_BUFFER_H_

#include <algorithm>
#include <cstring>
#include <span>

#include "device/xrt/fpga.h"

namespace yolo::device::worker {

// Memory on the card, in the bank of one kernel argument, with a copy on the host. Throws as XRT
// does.
class Buffer {
 public:
  Buffer() = default;
  // It starts as `content` followed by zeros. All of it is written, since reading ECC memory that
  // never was can hang a card.
  Buffer(const Fpga& fpga, const xrt::kernel& kernel, int argument, uint64_t size,
         std::span<const std::byte> content = {})
      // A Zynq's buffers are otherwise uncached, which would make the host's reading very slow.
      : object_(fpga.device, WholePages(std::max<uint64_t>({size, content.size(), 1})),
                fpga.board->is_zynq() ? xrt::bo::flags::cacheable : xrt::bo::flags::normal,
                kernel.group_id(argument)),
        bytes_(object_.map<uint8_t*>(), object_.size()) {
    std::ranges::fill(bytes_, 0);
    std::ranges::copy(content, std::as_writable_bytes(bytes_).begin());
    Upload(0, bytes_.size());
  }

  const xrt::bo& object() const { return object_; }
  std::span<uint8_t> bytes() const { return bytes_; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

  // `first` is a multiple of kBlockBytes.
  void Upload(size_t first, size_t size) {
    object_.sync(XCL_BO_SYNC_BO_TO_DEVICE, RoundUp(size), first);
  }
  void Download(size_t first, size_t size) {
    object_.sync(XCL_BO_SYNC_BO_FROM_DEVICE, RoundUp(size), first);
  }

 private:
  // Shells without a DMA engine copy only whole blocks.
  static constexpr size_t kBlockBytes = 64;
  // XRT passes a buffer's size to aligned_alloc, which wants whole pages.
  static constexpr size_t kPageBytes = 4096;
  static size_t RoundUp(size_t size, size_t unit = kBlockBytes) {
    return (size + unit - 1) / unit * unit;
  }
  // A valid program's tensors can outgrow a 32-bit board's addresses.
  static size_t WholePages(uint64_t size) {
    if (size > PTRDIFF_MAX) throw std::bad_alloc();
    return RoundUp(size, kPageBytes);
  }

  xrt::bo object_;
  std::span<uint8_t> bytes_;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_BUFFER_H_
