#include "server/process/memory.h"

#include <malloc.h>

namespace yolo::server {

void ConfigureAllocator([[maybe_unused]] int threads) {
#ifdef __GLIBC__
  // Above a raw 1080p frame, so that ordinary requests reuse their pages instead of faulting them
  // in.
  constexpr int kLargeBlockBytes = 8 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBlockBytes);
  // Each arena grows to the largest burst of requests that its threads ever received. Workers
  // allocate only a few blocks for an image, so several can share one arena's lock.
  constexpr int kThreadsPerArena = 4;
  mallopt(M_ARENA_MAX, (threads + kThreadsPerArena - 1) / kThreadsPerArena);
#endif
}

void ReleaseFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace yolo::server
