#include "image/large_blocks.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

#include "system/status.h"

namespace yolo::image {
namespace {

class HugePages final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    constexpr size_t kHugePageBytes = 2 << 20;
    // A smaller block is likely to reuse pages of the heap.
    constexpr size_t kLeastBytes = 4 * kHugePageBytes;
    void* const block = ::operator new(bytes);
    void* inner = block;
    if (bytes >= kLeastBytes && std::align(kHugePageBytes, kHugePageBytes, inner, bytes) != nullptr)
      madvise(inner, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
    return block;
  }
  void do_deallocate(void* block, size_t /*bytes*/, size_t /*alignment*/) override {
    ::operator delete(block);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

std::pmr::memory_resource& LargeBlocks() {
  static auto& blocks = *new HugePages;
  return blocks;
}

absl::StatusOr<Pixels> AllocatePixels(size_t bytes) try {
  return Pixels(bytes, Pixels::allocator_type{&LargeBlocks()});
} catch (const std::exception&) {
  return absl::ResourceExhaustedError(
      absl::StrCat("no memory for the ", WithCommas(bytes), " bytes of the image"));
}

void CopyPieces(const absl::Cord& pieces, uint8_t* to) {
  for (const auto piece : pieces.Chunks())
    to = std::copy_n(reinterpret_cast<const uint8_t*>(piece.data()), piece.size(), to);
}

}  // namespace yolo::image
