#include "client/policy.h"

#include "tests/testing.h"

namespace yolo::client {
namespace {

using absl::StatusCode;

TEST(IsOnThisMachine, KnowsLoopbackInEverySpelling) {
  for (const char* address : {"127.0.0.1:1", "127.8.9.10:1", "LocalHost:1", "[::1]:1", "0.0.0.0:1",
                              "[::ffff:127.0.0.1]:1", "dns:///localhost:1", "unix:/a/b"}) {
    EXPECT_TRUE(IsOnThisMachine(address)) << address;
  }
  for (const char* address :
       {"192.0.2.1:1", "127.example:1", "localhost.example:1", "[2001:db8::1]:1", ""}) {
    EXPECT_FALSE(IsOnThisMachine(address)) << address;
  }
}

TEST(RetryPolicy, WaitsOutAFullQueueWithBoundedPauses) {
  RetryPolicy policy;
  std::vector<int64_t> pauses_ms(100);
  for (int64_t& ms : pauses_ms)
    ms = policy.PauseAfter(StatusCode::kResourceExhausted).value().count();
  EXPECT_TRUE(std::ranges::is_sorted(pauses_ms));
  EXPECT_LT(pauses_ms.front(), pauses_ms.back());
  EXPECT_LT(pauses_ms.back(), 1000);
}

TEST(RetryPolicy, GivesUpOnAnAbsentServerAndNeverRepeatsABadRequest) {
  RetryPolicy policy;
  EXPECT_FALSE(policy.PauseAfter(StatusCode::kInvalidArgument));
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(policy.PauseAfter(StatusCode::kUnavailable));
  EXPECT_FALSE(policy.PauseAfter(StatusCode::kUnavailable));
}

}  // namespace
}  // namespace yolo::client
