#include "client/cli/frame_reader.h"

#include <sys/socket.h>

#include <random>
#include <thread>

#include "client/cli/progress.h"
#include "system/descriptor.h"
#include "system/files.h"
#include "tests/testing.h"

namespace yolo::client {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::FailsWith;

// The bytes arrive in pieces of random sizes.
absl::StatusOr<std::vector<std::string>> Frames(const std::string& input, size_t raw_bytes = 0,
                                                int seed = 0) {
  int ends[2];
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
  const std::jthread writer([&, out = Descriptor(ends[1])] {
    std::minstd_rand random(seed);
    for (size_t at = 0, size = 0; at < input.size(); at += size) {
      size = std::min<size_t>(raw_bytes > 0 ? 1 : 1 + random() % (seed % 2 == 0 ? 3 : 3000),
                              input.size() - at);
      send(out.get(), &input[at], size, MSG_NOSIGNAL);
    }
    shutdown(out.get(), SHUT_WR);
  });
  const Descriptor in(ends[0]);
  FrameReader reader(in.get(), raw_bytes, /*max_bytes=*/1 << 20);
  for (std::vector<std::string> frames;;) {
    absl::StatusOr<std::string> frame = reader.Next();
    if (!frame.ok()) return frame.status();
    if (frame->empty()) return frames;
    frames.push_back(*std::move(frame));
  }
}

TEST(FrameReader, CutsJpegsApartWhateverLiesInAndBetweenThem) {
  const std::string plain =
      ReadFile(testing::SourceDir() / "models/digits/sample.jpg", 1 << 20).value();
  const std::string thumbnail = "\xFF\xD8\xFF\xE1\0\x08\xFF\xD8\xFF\xFF\xFF\xD9"s + plain.substr(2);
  const std::string cut_short = plain.substr(0, plain.size() / 2);
  const std::string input =
      "--frame\r\n\r\n" + plain + thumbnail + std::string(5000, '\0') + cut_short + plain + "\r\n";
  for (int seed = 0; seed < 4; ++seed) {
    EXPECT_TRUE(Frames(input, 0, seed).value() == (std::vector{plain, thumbnail, cut_short, plain}))
        << seed;
  }
}

TEST(FrameReader, WhatIsNoJpegStillCountsAsAFrame) {
  const std::string tiny = "\xFF\xD8\xFF\xD9";
  EXPECT_THAT(Frames(tiny + std::string(1000, 'x') + tiny).value(),
              ElementsAre(tiny, "not a JPEG", tiny));
}

TEST(FrameReader, NamesTheLikelyMistake) {
  EXPECT_THAT(Frames("abcdef", 3).value(), ElementsAre("abc", "def"));
  EXPECT_THAT(Frames("abcdefg", 3), FailsWith("--size"));
  EXPECT_THAT(Frames(std::string(1000, 'x')), FailsWith("not JPEGs"));
}

TEST(Progress, TheTimeLeftGoesByThisRunAlone) {
  EXPECT_EQ(ProgressText(70'500, 100'000, 500, Seconds(10)),
            "70,500 of 100,000 images, 50 a second, 9 min 50 s left");
  EXPECT_EQ(ProgressText(1, 10'000, 1, Seconds(2)),
            "1 of 10,000 images, 0.5 a second, 5 h 33 min left");
}

}  // namespace
}  // namespace yolo::client
