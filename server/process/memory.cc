#include "server/process/memory.h"

#include <malloc.h>

namespace yolo::server {

void ConfigureAllocator() {
#ifdef __GLIBC__
  // Above a raw 1080p frame, so that ordinary requests reuse their pages instead of faulting them
  // in.
  constexpr int kLargeBlockBytes = 8 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBlockBytes);
#endif
}

void ReleaseFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace yolo::server
