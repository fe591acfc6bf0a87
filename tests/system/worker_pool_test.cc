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

TEST(WorkerPoolTest, IdleWorkersJoinALoop) {
  WorkerPool pool(3);
  std::latch all_inside(3);
  std::vector<int> workers(3);
  pool.Run([&] {
    pool.ParallelFor(3, [&](int i) {
      workers[i] = WorkerPool::CurrentWorker();
      all_inside.arrive_and_wait();
    });
  });
  EXPECT_THAT(workers, ::testing::UnorderedElementsAre(0, 1, 2));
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
