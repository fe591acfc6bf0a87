#include "image/decode/jpeg_scan.h"

#include <random>

#include "tests/image/jpeg_pixels.h"
#include "tests/image/samples.h"
#include "tests/testing.h"

namespace yolo::image {
namespace {

std::string Encode(const Samples& samples, int quality, int restart_interval, bool own_tables) {
  return Jpeg(samples, [&](jpeg_compress_struct& jpeg) {
    jpeg_set_quality(&jpeg, quality, TRUE);
    jpeg.restart_interval = restart_interval;
    jpeg.optimize_coding = own_tables;
  });
}

TEST(JpegScan, ReadsRegularFilesToTheEndAsLibjpegDoes) {
  // Chequers have little but the last coefficient, which takes runs of 16 zeros to reach.
  const Samples chequers =
      Paint(64, 64, [](int x, int y) { return std::vector{100 + (x + y) % 2 * (x / 8 + y)}; });
  const Samples flat = Paint(90, 70, [](int, int) { return std::vector{9, 99, 199}; });
  for (const Samples& samples : {Noise(301, 203), Noise(33, 17, 4), chequers, flat}) {
    for (const int quality : {5, 60, 100}) {
      for (const int restart_interval : {0, 1, 100}) {
        for (const bool own_tables : {false, true}) {
          const std::string file = Encode(samples, quality, restart_interval, own_tables);
          ASSERT_TRUE(PixelsOf(file, true) == PixelsOf(file, false).value())
              << samples.width << " " << quality << " " << restart_interval << " " << own_tables;
        }
      }
    }
  }
}

TEST(JpegScan, GivesUpOnDamageOrAgreesWithLibjpeg) {
  std::mt19937 bits(1);
  int agreed = 0;
  int gave_up = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string file = Encode(Noise(40, 24), 20 + round % 80, round % 3, round % 2 == 0);
    const size_t tables = file.find("\xff\xc4");
    file[tables + bits() % (file.size() - tables)] = static_cast<char>(bits());
    if (round % 7 == 0) file.resize(file.size() - bits() % 6);
    const std::optional<std::string> fast = PixelsOf(file, true);
    ASSERT_TRUE(!fast || fast == PixelsOf(file, false)) << round;
    ++(fast ? agreed : gave_up);
  }
  EXPECT_GT(agreed, 400);
  EXPECT_GT(gave_up, 400);
}

TEST(JpegScan, WhatItGivesUpOnIsStillDecoded) {
  const Samples samples = Noise(64, 64);
  const std::string file = Encode(samples, 90, 2, false);
  const std::string padded = std::string(file).insert(file.rfind("\xff\xd3"), "\xff\xff");
  EXPECT_EQ(PixelsOf(padded, true), std::nullopt);
  EXPECT_EQ(Colors(Prepare(padded, {20, 20}).value()), Colors(Prepare(file, {20, 20}).value()));
}

}  // namespace
}  // namespace yolo::image
