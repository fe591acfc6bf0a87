#ifndef YOLO_DEVICE_CPU_WORD_BUFFER_H_
#define YOLO_DEVICE_CPU_WORD_BUFFER_H_

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

#include "device/cpu/simd/kernel_set.h"

namespace yolo::device::cpu {

constexpr int DivideUp(int64_t count, int64_t by) {
  return static_cast<int>((count + by - 1) / by);
}

// Rounds up to an odd number of cache lines, so that rows of this pitch fall into different sets.
constexpr int OddLines(int64_t words) {
  return (DivideUp(words, kMaxVectorWords) | 1) * kMaxVectorWords;
}

// Memory aligned for vectors, on huge pages if it is large. It is not cleared, so a part that is
// never used takes no room.
class WordBuffer {
 public:
  WordBuffer() = default;
  explicit WordBuffer(int64_t words) {
    constexpr size_t kHugePage = 2 << 20;
    // The size would wrap, which on a 32-bit processor a valid model can make it do.
    if (words > PTRDIFF_MAX / kWordBytes) throw std::bad_alloc();
    const size_t bytes = words * sizeof(Word);
    // A huge page is resident as a whole, so an end that fills under half of one gets small pages.
    const size_t huge_bytes = (bytes + kHugePage / 2) / kHugePage * kHugePage;
    const std::align_val_t alignment{huge_bytes > 0 ? kHugePage : 64};
    words_ = {static_cast<Word*>(::operator new(std::max(bytes, huge_bytes), alignment)),
              Free{alignment}};
    if (huge_bytes > 0) madvise(words_.get(), huge_bytes, MADV_HUGEPAGE);
  }

  Word* data() const { return words_.get(); }

 private:
  struct Free {
    void operator()(Word* words) const { ::operator delete(words, alignment); }
    std::align_val_t alignment;
  };
  std::unique_ptr<Word, Free> words_{nullptr, Free{}};
};

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_WORD_BUFFER_H_
