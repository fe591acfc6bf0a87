#include "client/cli/in_order.h"

#include <atomic>
#include <numeric>

#include "absl/synchronization/notification.h"
#include "tests/testing.h"

namespace yolo::client {
namespace {

TEST(ForEachInOrder, ConsumesInOrderWhatWasProducedOutOfOrder) {
  absl::Notification later_one_done;
  const auto produce = [&](size_t index) {
    if (index == 0) later_one_done.WaitForNotification();
    if (index == 5) later_one_done.Notify();
    return index;
  };
  std::vector<size_t> consumed;
  ASSERT_OK(ForEachInOrder(1000, 3, produce, [&](size_t, size_t product) {
    consumed.push_back(product);
    return absl::OkStatus();
  }));
  std::vector<size_t> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(consumed, expected);
}

TEST(ForEachInOrder, StopsProducingAfterAFailure) {
  std::atomic<int> produced = 0;
  EXPECT_THAT(ForEachInOrder(
                  1'000'000, 2, [&](size_t) { return ++produced; },
                  [](size_t, int) { return absl::UnknownError("enough"); }),
              testing::FailsWith("enough"));
  EXPECT_LT(produced, 100);
}

}  // namespace
}  // namespace yolo::client
