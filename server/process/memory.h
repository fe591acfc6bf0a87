// Keeps the resident size close to what is in use. Left alone, glibc's allocator holds on to about
// as much as the largest images ever needed, once per thread. With another allocator these do
// nothing.
#ifndef YOLO_SERVER_PROCESS_MEMORY_H_
#define YOLO_SERVER_PROCESS_MEMORY_H_

namespace yolo::server {

// Makes large blocks go back to the system as soon as they are freed, and lets `threads` workers
// reuse each other's free memory. Call it before any thread is started.
void ConfigureAllocator(int threads);

// Gives back the free pages that lie between blocks still in use.
void ReleaseFreeMemory();

}  // namespace yolo::server

#endif  // YOLO_SERVER_PROCESS_MEMORY_H_
