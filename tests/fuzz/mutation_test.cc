// A short, seeded run of the targets whose parsers have no such test in their own folders.
#include <gtest/gtest.h>

#include "tests/fuzz/mutate_message.h"
#include "tests/fuzz/target.h"

namespace yolo::fuzz {
namespace {

// A broken promise aborts, so this checks only that the mutations reach both outcomes.
void ExpectSomeAcceptedAndSomeRefused(const Target& target, int rounds) {
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) ASSERT_TRUE(target.run(seed));

  std::minstd_rand random(1);
  const auto mutate_bytes = [&](std::string& bytes) {
    if (bytes.empty() || random() % 16 == 0) bytes.resize(1 + random() % (bytes.size() + 8));
    const uint64_t values[] = {0, 1, 0x7e, 0x7f, 0x80, 0xff, random()};
    bytes[random() % bytes.size()] = static_cast<char>(values[random() % std::size(values)]);
  };
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = seeds[random() % seeds.size()];
    for (int edit = 0; edit <= round % 4; ++edit) {
      target.takes_messages ? MutateMessage(bytes, random, mutate_bytes) : mutate_bytes(bytes);
    }
    accepted += target.run(bytes) ? 1 : 0;
  }
  EXPECT_GT(accepted, rounds / 20);
  EXPECT_LT(accepted, rounds - rounds / 20);
}

TEST(AnyMutation, OfDarknetWeightsIsReadOrRefused) {
  ExpectSomeAcceptedAndSomeRefused(darknet_weights, 500);  // Each round writes a file.
}

TEST(AnyMutation, OfARawImageGivesAWholeFrameOrAnError) {
  ExpectSomeAcceptedAndSomeRefused(raw_frame, 5000);
}

TEST(AnyMutation, OfARequestIsReadAsProtocolBuffersWould) {
  ExpectSomeAcceptedAndSomeRefused(request_payloads, 5000);
}

TEST(AnyMutation, OfACardsMessageIsRefusedOrSafeToUse) {
  ExpectSomeAcceptedAndSomeRefused(card_protocol, 5000);
}

}  // namespace
}  // namespace yolo::fuzz
