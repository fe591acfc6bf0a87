#include <sys/resource.h>

#include <cmath>
#include <random>

#include "absl/strings/str_replace.h"
#include "model/import/darknet_weights.h"
#include "model/import/simplify.h"
#include "model/shapes.h"
#include "tests/testing.h"

namespace yolo::model {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::yolo::testing::FailsWith;
using ::yolo::testing::Put;

constexpr char kCfg[] = R"([net]
width=8
height=6
channels=1
[convolutional]
batch_normalize=1
filters=1
size=1
activation=leaky
[maxpool]
size=2
stride=2
[convolutional]
filters=6
activation=linear
[yolo]
mask=1
anchors=1,2, 3.5,4
num=2
classes=1
)";

class DarknetTest : public ::testing::Test {
 protected:
  absl::StatusOr<DarknetCfg> Read(const std::string& text) {
    return ReadDarknetCfg(Put(dir_ / "a.cfg", text));
  }
  absl::StatusOr<DarknetCfg> ReadWith(const char* from, const char* to) {
    return Read(absl::StrReplaceAll(kCfg, {{from, to}}));
  }
  absl::StatusOr<Graph> Load(const std::vector<int32_t>& header) {
    std::string bytes(reinterpret_cast<const char*>(header.data()), 4 * header.size());
    bytes.append(reinterpret_cast<const char*>(numbers_.data()), 4 * numbers_.size());
    return WithWeights(*Read(kCfg), Put(dir_ / "a.weights", bytes));
  }

  const std::filesystem::path dir_ = testing::FreshDir();
  // Bias, scale, mean, variance and weight; then six biases and six weights.
  std::vector<float> numbers_ = {1, 6, 10, 4, 0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
};

TEST_F(DarknetTest, ReadsShapesAndAnchorsAndFusesThePool) {
  const auto cfg = Read(kCfg);
  ASSERT_OK(cfg);
  const Network network = Simplify(WithRandomWeights(*cfg)).network;
  ASSERT_OK(Validate(network));
  ASSERT_EQ(network.layers.size(), 3);
  EXPECT_TRUE(network.layers[1].pooled);
  EXPECT_EQ(network.layers[2].shape, (Shape{6, 3, 4}));
  EXPECT_EQ(network.Macs(), 8 * 6 + 4 * 3 * 6);
  EXPECT_THAT(network.head.outputs, ElementsAre(HeadOutput{{2}, {{896, 1024}}}));
}

TEST_F(DarknetTest, LeavesAPoolOverAnOddSideUnfused) {
  const auto cfg = ReadWith("height=6", "height=5");
  ASSERT_OK(cfg);
  EXPECT_EQ(Simplify(cfg->graph), cfg->graph);
  EXPECT_EQ(cfg->graph.network.layers[2].shape, (Shape{1, 3, 4}));
}

TEST_F(DarknetTest, ReadsFilesAsEditorsSaveThem) {
  const Graph clean = Read(kCfg)->graph;
  for (const auto& [from, to] : {std::pair{"\n", "\r\n"},
                                 {"\n", "\r"},
                                 {"[net]", "\uFEFF[net]"},
                                 {"=", " \t= "},
                                 {"\n", "  # why\n\n; so\n  "},
                                 {",", "\u00A0, "},
                                 {"3.5,4", "3.5,4,"},
                                 {"leaky", "Leaky"},
                                 {"size=1", "size=1\nsize=1\ndilation=1"}}) {
    const auto cfg = ReadWith(from, to);
    ASSERT_OK(cfg) << to;
    EXPECT_EQ(cfg->graph, clean) << to;
  }
}

TEST_F(DarknetTest, RefusesWhatItCannotHonourWithFileAndLine) {
  for (const auto& [from, to, message] : {
           std::tuple{"[maxpool]", "[lstm]",
                      "a.cfg:10: \"[lstm]\": unknown or unsupported section"},
           {"size=1", "dilation=2", "a.cfg:8: \"dilation=2\": changes the result"},
           {"size=1", "sise=1", "a.cfg:8: \"sise=1\": unknown key"},
           {"size=1", "size=9", "a.cfg:5: \"[convolutional]\": size 9 is not supported"},
           {"size=1", "size=1\nsize=3", "a.cfg:8: \"size=1\": line 9 gives it another value"},
           {"size=1", "size=one", "a.cfg:8: \"size=one\": \"one\" is not a whole number"},
           {"size=1", "size 1", "a.cfg:8: expected [section] or key=value"},
           {"leaky", "selu", "a.cfg:9: \"activation=selu\": supported are"},
           {"num=2", "num=2\nnew_coords=1", "a.cfg:20: \"new_coords=1\": changes the result"},
           {"num=2", "num=2\nscale_x_y=1,05", "a.cfg:20: \"scale_x_y=1,05\": takes one number"},
           {"num=2", "num=3", "a.cfg:18: \"anchors=1,2, 3.5,4\": 4 numbers, but num=3 needs 6"},
           {"classes=1", "classes=3",
            "a.cfg:20: \"classes=3\": with 1 anchors this needs filters=8"},
           {"[maxpool]", "[route]\nlayers=-4\n[maxpool]",
            "a.cfg:11: \"layers=-4\": -4 is not an earlier"},
           {"width=8\n", "", "a.cfg:1: \"[net]\": needs a value for width"},
           {"width=8", "width=90000", "sides must be 1 to 8192"},
           {"leaky", "leaky # caf\xE9", "a.cfg:9: not UTF-8"},
       }) {
    EXPECT_THAT(ReadWith(from, to), FailsWith(message));
  }
}

TEST_F(DarknetTest, ListsEveryProblemAtOnce) {
  const auto cfg = Read(absl::StrReplaceAll(
      kCfg, {{"leaky", "selu"}, {"[maxpool]", "[gru]"}, {"num=2", "num=2\nx=1"}}));
  EXPECT_THAT(cfg, AllOf(FailsWith("selu"), FailsWith("[gru]"), FailsWith("x=1")));
}

TEST_F(DarknetTest, SaysThatAnotherKindOfSuppressionIsNotApplied) {
  EXPECT_THAT(ReadWith("num=2", "num=2\nnms_kind=diounms")->notes,
              ElementsAre(HasSubstr("a.cfg:20: nms_kind")));
}

TEST_F(DarknetTest, RefusesHugeAveragesBeforeTakingMemoryForThem) {
  std::string text = "[net]\nwidth=8192\nheight=8192\n[dropout]\n";
  for (int i = 0; i < 3; ++i) text += "[route]\nlayers=0\n[avgpool]\n";  // 805 MB each.
  const auto peak_kilobytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const int64_t before = peak_kilobytes();
  EXPECT_THAT(Read(text + "[softmax]\n"), FailsWith("603,979,776 weights, over the limit"));
  EXPECT_LT(peak_kilobytes() - before, 100'000);
}

TEST_F(DarknetTest, AnyMutationOfACfgIsReadOrRefused) {
  const std::vector<std::string> pieces = {"-",
                                           "0",
                                           "99999",
                                           "\n",
                                           ",",
                                           "[route]\nlayers=-1,0\n",
                                           "[upsample]\n",
                                           "[shortcut]\nfrom=0\n",
                                           "groups=2\n",
                                           "1e30",
                                           "nan",
                                           "[yolo]\n"};
  std::mt19937 bits(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text = kCfg;
    for (int edit = 0; edit <= round % 3; ++edit) {
      text.replace(bits() % text.size(), bits() % 2, pieces[bits() % pieces.size()]);
    }
    const auto cfg = Read(text);
    if (cfg.ok()) {
      EXPECT_OK(Validate(Simplify(cfg->graph).network)) << text;
    } else {
      EXPECT_THAT(cfg, FailsWith("a.cfg"));
    }
  }
}

TEST_F(DarknetTest, FoldsBatchNormAfterEitherHeader) {
  for (const std::vector<int32_t>& header : {std::vector{0, 1, 0, 77}, {0, 2, 5, 77, 0}}) {
    const auto graph = Load(header);
    ASSERT_OK(graph);
    EXPECT_THAT(graph->layers[1].weights, ElementsAre(FloatNear(0.5 * 6 / 2, 1e-4)));
    EXPECT_THAT(graph->layers[1].biases, ElementsAre(FloatNear(1 - 10.0 * 6 / 2, 1e-4)));
    EXPECT_THAT(graph->layers[3].weights, ElementsAre(7, 8, 9, 10, 11, 12));
  }
}

TEST_F(DarknetTest, RefusesWeightsOfAnotherSizeWithBothSizes) {
  EXPECT_THAT(Load({0, 2, 0, 0}), FailsWith("header gives the wrong version"));
  numbers_.resize(300);
  EXPECT_THAT(Load({0, 2, 0, 0, 0}),
              AllOf(FailsWith("a.weights: 1,220 bytes, but"), FailsWith("a.cfg needs 88")));
  numbers_.resize(3);
  EXPECT_THAT(Load({0, 2, 0, 0, 0}), FailsWith("needs 88. The download may be incomplete"));
}

TEST_F(DarknetTest, RefusesNumbersThatAreNotFinite) {
  numbers_[12] = NAN;
  EXPECT_THAT(Load({0, 1, 0, 0}),
              AllOf(FailsWith("a.weights: conv2"), FailsWith("a.cfg:13): the weight at byte 64")));
  numbers_[3] = -4;
  EXPECT_THAT(Load({0, 1, 0, 0}), FailsWith("a variance is negative"));
}

TEST_F(DarknetTest, RefusesABatchNormThatOverflowsWhenFolded) {
  numbers_[1] = 3e38F;  // Times a mean of 10, over a deviation of 2.
  EXPECT_THAT(Load({0, 1, 0, 0}), FailsWith("a.cfg:5): its batch norm makes a weight overflow"));
  numbers_[2] = 0;
  EXPECT_OK(Load({0, 1, 0, 0}));
  numbers_[4] = 10;
  EXPECT_THAT(Load({0, 1, 0, 0}), FailsWith("a.cfg:5): its batch norm makes a weight overflow"));
}

}  // namespace
}  // namespace yolo::model
