// The parts of reaching a card that need no XRT. tests/e2e/test_farm*.py has the whole.
#include <numeric>

#include "device/card/discovery.h"
#include "device/card/protocol.h"
#include "device/card/shared_frames.h"
#include "device/xrt/sensors.h"
#include "device/xrt/xclbin_choice.h"
#include "tests/testing.h"

namespace yolo::device {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::IsEmpty;
using testing::Put;

TEST(Discovery, FindsAcceleratorsWithAndWithoutADriverAndSaysWhatIsMissing) {
  const auto root = testing::FreshDir();
  const auto add = [&](const std::string& address, const char* vendor, const char* type,
                       const char* driver) {
    const auto device = root / "sys/bus/pci/devices" / address;
    Put(device / "vendor", vendor);
    Put(device / "class", type);
    if (driver == nullptr) return;
    Put(device / "driver", "");
    Put(root / "sys/bus/pci/drivers" / driver / address, "");
  };
  add("0000:3b:00.0", "0x10ee", "0x120000", "xclmgmt");
  add("0000:3b:00.1", "0x10ee", "0x120000", "xocl");
  add("0000:5e:00.0", "0x10ee", "0x120000", nullptr);
  add("0000:5e:00.1", "0x10ee", "0x120000", nullptr);
  add("0000:86:00.1", "0x10ee", "0x120000", "vfio-pci");
  add("0000:af:00.1", "0x10ee", "0x020000", nullptr);
  add("0000:d8:00.1", "0x8086", "0x120000", nullptr);
  EXPECT_THAT(card::FindLocalCards(root), ElementsAre("0000:3b:00.1", "0000:5e:00.1"));

  EXPECT_THAT(card::CheckLocalCard("0000:5e:00.1", root), FailsWith("no driver"));
  Put(root / "sys/bus/pci/devices/0000:3b:00.1/drm/renderD129", "");
  EXPECT_THAT(card::CheckLocalCard("0000:3b:00.1", root), FailsWith("renderD129 is missing"));
  Put(root / "dev/dri/renderD129", "");
  EXPECT_OK(card::CheckLocalCard("0000:3b:00.1", root));

  add("0000:3c:00.1", "0x10ee", "0x120000", "xocl");
  Put(root / "sys/bus/pci/devices/0000:3c:00.1/drm/renderD130", "");
  EXPECT_THAT(card::FindLocalCards(root), ElementsAre("0000:3b:00.1", "0000:5e:00.1"));
  std::filesystem::remove(root / "dev/dri/renderD129");
  EXPECT_EQ(card::FindLocalCards(root).size(), 3);
}

TEST(XclbinChoice, TriesOnlyThoseForTheSameCardNearestNameFirst) {
  const std::vector<std::string> platforms = {"xilinx_u50_gen3x16_xdma_5_202210_1",
                                              "xilinx_u55c_gen3x4_xdma_2_202110_1",
                                              "xilinx_u55c_gen3x16_xdma_3_202210_1"};
  EXPECT_THAT(worker::RankPlatforms("xilinx_u55c_gen3x16_xdma_base_3", platforms),
              ElementsAre(2, 1));
  EXPECT_THAT(worker::RankPlatforms("xilinx_u250_gen3x16_xdma_shell_4_1", platforms), IsEmpty());
  EXPECT_THAT(worker::RankPlatforms("edge", {"xilinx_kv260_base_202210_1"}), ElementsAre(0));
}

TEST(XclbinChoice, KnowsABoardByItsChip) {
  EXPECT_EQ(worker::BoardWithChip("zynq:xc7z020:clg400:-1"), core::FindBoard("zynq7020"));
  EXPECT_EQ(worker::BoardWithChip("virtexuplusHBM:xcu55c:fsvh2892:-2L:e"), core::FindBoard("u55c"));
  EXPECT_EQ(worker::BoardWithChip("virtexuplusHBM:xcu280:fsvh2892:-2L:e"), nullptr);
}

TEST(Sensors, AnAlveosReportsGiveValuesOrNothing) {
  const auto readings = worker::AlveoReadings(
      R"({"power_consumption_watts": "21.5"})",
      R"({"thermals": [{"location_id": "pcb_top_front", "temp_C": "70"}, {"location_id": "fpga0", "temp_C": "61"}]})");
  EXPECT_EQ(readings.power_watts(), 21.5);
  EXPECT_EQ(readings.temperature_celsius(), 61);
  for (
      const char* report :
      {"", "{}", "[]", R"({"power_consumption_watts": "N/A", "thermals": {"error_msg": "none"}})",
       R"({"power_consumption_watts": "0", "thermals": [{"location_id": "fpga0", "temp_C": "0"}, 5]})"}) {
    EXPECT_EQ(worker::AlveoReadings(report, report).ByteSizeLong(), 0) << report;
  }
}

TEST(Sensors, AZynqsRailsAddUp) {
  const auto root = testing::FreshDir();
  EXPECT_EQ(worker::ZynqReadings(root).ByteSizeLong(), 0);
  for (const auto& [file, content] : {std::pair("hwmon0/name", "ina226_u79"),
                                      {"hwmon0/power1_input", "2500000"},
                                      {"hwmon1/name", "ina226_u81"},
                                      {"hwmon1/power1_input", "750000"},
                                      {"hwmon2/name", "ams"},
                                      {"hwmon2/temp1_input", "41000"},
                                      {"hwmon2/temp3_input", "43500"},
                                      {"hwmon3/name", "nvme"},
                                      {"hwmon3/temp1_input", "70000"}}) {
    Put(root / file, content);
  }
  EXPECT_EQ(worker::ZynqReadings(root).power_watts(), 3.25);
  EXPECT_EQ(worker::ZynqReadings(root).temperature_celsius(), 43.5);
}

class Protocol : public ::testing::Test {
 protected:
  Protocol() {
    network_.input = {.width = 5, .height = 3};
    network_.layers.resize(1);
    network_.labels.resize(40);
    job_.options = {.min_score = 10, .max_overlap = 20, .max_detections = 2};
    job_.frame = {.x = {50, 0, 5}, .y = {20, 0, 2}};
  }

  model::Network network_;
  Job job_;
};

TEST_F(Protocol, FramesArriveWholeWhetherSharedOrNot) {
  card::SharedFrames frames(/*capacity=*/100);
  const std::span<const uint8_t> shared = frames.Share().value()->bytes();
  std::vector<image::Pixels> held;
  for (const int channels : {3, 3, 1}) {
    network_.input.channels = channels;
    job_.frame.pixels = image::Pixels(60, image::Pixels::allocator_type{&frames});
    std::iota(job_.frame.pixels.begin(), job_.frame.pixels.end(), 0);
    card::v1::Image message;
    WriteImage(job_, card::ModelShape(network_), shared, message);
    EXPECT_EQ(message.has_shared_offset(), held.empty());
    const card::Input input = ReadImage(message, card::ModelShape(network_), shared).value();
    for (int i = 0; i < 60; ++i) EXPECT_TRUE(i % 4 >= channels || input.pixels()[i] == i) << i;
    held.push_back(std::move(job_.frame.pixels));

    message.mutable_x()->set_resized(1 << 23);
    EXPECT_THAT(ReadImage(message, card::ModelShape(network_), shared), FailsWith("out of range"));
    message.set_shared_offset(41);
    EXPECT_THAT(ReadImage(message, card::ModelShape(network_), shared), FailsWith("wrong size"));
  }
}

TEST_F(Protocol, AnImpossibleAnswerIsTheCardsFault) {
  const auto read = [&](const std::vector<hls::Detection>& detections) {
    card::v1::Result result;
    result.add_layer_nanoseconds(1);
    card::WriteDetections(detections, result);
    return ReadResult(result, card::ModelShape(network_), job_);
  };
  const hls::Detection good{{0, 0, 50 * 256, 20 * 256}, 10, 39};
  EXPECT_OK(read({good, good}));
  EXPECT_THAT(job_.detections, ElementsAre(good, good));
  for (const auto& detections :
       std::vector<std::vector<hls::Detection>>{{good, good, good},
                                                {{good.box, 10, 40}},
                                                {{good.box, 10, -1}},
                                                {{good.box, 9, 0}},
                                                {{{0, 0, 50 * 256 + 1, 1}, 10, 0}},
                                                {{{5, 0, 5, 1}, 10, 0}}}) {
    EXPECT_THAT(read(detections), FailsWith("impossible"));
  }
}

}  // namespace
}  // namespace yolo::device
