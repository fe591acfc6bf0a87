// A program of its own, because it replaces operator new.
#include <atomic>
#include <cstdlib>

#include "device/cpu/engine.h"
#include "tests/device/random_plan.h"
#include "tests/testing.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace yolo::device::cpu {
namespace {

TEST(AllocationTest, RunningAnImageAllocatesNothing) {
  const model::Plan plan =
      testing::RandomPlan(3, Precision::kInt8, {.longest_side = 100, .layers = 30});
  WorkerPool pool(3);
  const int64_t before_loading = allocations;
  const auto engine = Engine::Create(plan, SupportedIsas().back(), pool);
  ASSERT_OK(engine);
  ASSERT_GT(allocations, before_loading);

  Job job{testing::RandomFrame(1, plan.network.input),
          {.max_overlap = hls::kOne, .max_detections = 100}};
  job.detections.reserve(100);
  job.layer_times.reserve(plan.layers.size());
  job.layer_portions.reserve(plan.layers.size());
  pool.Run([&] {
    const int64_t before = allocations;
    (*engine)->Run(job);
    EXPECT_EQ(allocations - before, 0);
  });
}

}  // namespace
}  // namespace yolo::device::cpu
