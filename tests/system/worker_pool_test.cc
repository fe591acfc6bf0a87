#include "system/worker_pool.h"

#include <latch>

#include "tests/testing.h"

namespace yolo {
namespace {

TEST(WorkerPoolTest, RunsEachIndexOnceWhileSeveralLoopsCompete) {
  std::atomic<int> wrong = 0;
  std::atomic<int> loops = 0;
  {
    WorkerPool pool(4);
    for (int task = 0; task < 3; ++task) {
      pool.Post([&] {
        for (int count = 0; count < 500; ++count, ++loops) {
          std::vector<int> visits(count % 40);
          pool.ParallelFor(count % 40, [&](int i) { ++visits[i]; });
          if (visits != std::vector<int>(count % 40, 1)) ++wrong;
        }
      });
    }
  }
  EXPECT_EQ(loops, 1500);
  EXPECT_EQ(wrong, 0);
}

// A loop ends only if all three join it. Each pool's first finds some of them on their way to
// sleep.
TEST(WorkerPoolTest, IdleWorkersJoinEachLoopAndMostlyKeepTheirIndices) {
  constexpr int kPools = 200;
  constexpr int kLoops = 3;
  int kept = 0;
  for (int i = 0; i < kPools; ++i) {
    WorkerPool pool(3);
    pool.Run([&] {
      const int owner = WorkerPool::CurrentWorker();
      for (int loop = 0; loop < kLoops; ++loop) {
        std::latch all_inside(3);
        std::vector<int> workers(3);
        pool.ParallelFor(3, [&](int index) {
          workers[index] = WorkerPool::CurrentWorker();
          all_inside.arrive_and_wait();
        });
        // One that is late in leaving a loop may take another's index in the next.
        kept += workers == std::vector{owner, (owner + 1) % 3, (owner + 2) % 3};
      }
    });
  }
  EXPECT_GT(kept, kPools * kLoops * 9 / 10);
}

TEST(WorkerPoolTest, DoesABusyWorkersPartOfALoop) {
  std::latch started(1);
  std::latch finished(1);
  WorkerPool pool(2);
  pool.Run([&] {
    EXPECT_FALSE(pool.AllBusy());
    pool.Post([&] {
      started.count_down();
      finished.wait();
    });
    started.wait();
    EXPECT_TRUE(pool.AllBusy());
    int sum = 0;
    pool.ParallelFor(10, [&](int i) { sum += i; });
    EXPECT_EQ(sum, 45);
    finished.count_down();
  });
}

TEST(WorkerPoolTest, UrgentTasksOvertakeAndAllFinishBeforeThePoolEnds) {
  std::string order;
  {
    WorkerPool pool(1);
    pool.Post([&] {
      pool.Post([&] { order += 'c'; });
      pool.Post([&] { order += 'a'; }, WorkerPool::Priority::kUrgent);
      pool.Post([&] { order += 'b'; }, WorkerPool::Priority::kUrgent);
    });
  }
  EXPECT_EQ(order, "abc");
}

}  // namespace
}  // namespace yolo
