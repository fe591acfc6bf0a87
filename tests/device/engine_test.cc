#include "device/cpu/engine.h"

#include <future>
#include <set>

#include "device/cpu/cpu_device.h"
#include "model/reference.h"
#include "tests/device/random_plan.h"
#include "tests/testing.h"

namespace yolo::device::cpu {
namespace {

using ::yolo::testing::RandomFrame;
using ::yolo::testing::RandomPlan;

constexpr hls::Options kOptions{
    .min_score = hls::kOne / 8, .max_overlap = hls::kOne / 2, .max_detections = 50};

#if defined(__x86_64__)
constexpr Isa kIsas[] = {Isa::kPortable, Isa::kAvx2, Isa::kAvxVnni, Isa::kAvx512Vnni};
#else
constexpr Isa kIsas[] = {Isa::kPortable, Isa::kNeon, Isa::kNeonDot};
#endif

class EngineTest : public ::testing::TestWithParam<std::tuple<Isa, Precision>> {
 protected:
  void SetUp() override {
    if (std::ranges::count(SupportedIsas(), isa_) == 0) GTEST_SKIP() << "this processor lacks it";
  }

  // Two images in turn, so that anything the first leaves behind would show in the second.
  void ExpectSameLayers(const model::Plan& plan, int seed, int threads) {
    ASSERT_OK(Validate(plan));
    WorkerPool pool(threads);
    const auto engine = Engine::Create(plan, isa_, pool);
    ASSERT_OK(engine);
    const image::Frame frame = RandomFrame(seed, plan.network.input);
    const std::vector<model::Codes> expected = RunReference(plan, frame);
    std::string wrong;
    pool.Run([&] {
      (*engine)->RunNetwork(RandomFrame(seed + 1, plan.network.input), [](int) {});
      (*engine)->RunNetwork(frame, [&](int index) {
        if (wrong.empty() && (*engine)->Output(index) != expected[index]) {
          wrong = plan.network.layers[index].name + ", " +
                  KindName(plan.network, plan.network.layers[index]);
        }
      });
    });
    EXPECT_EQ(wrong, "") << "seed " << seed << " on " << threads << " threads";
  }

  const Isa isa_ = std::get<0>(GetParam());
  const Precision precision_ = std::get<1>(GetParam());
};

TEST_P(EngineTest, MatchesTheReferenceOnEveryLayerOfSmallNetworks) {
  for (int seed = 0; seed < 200; ++seed) {
    ExpectSameLayers(RandomPlan(seed, precision_, {.longest_side = 24, .most_channels = 28}), seed,
                     1 + seed % 3);
  }
}

TEST_P(EngineTest, MatchesTheReferenceWhereImagesAreCutIntoBands) {
  for (int seed = 0; seed < 24; ++seed) {
    ExpectSameLayers(
        RandomPlan(seed, precision_, {.longest_side = 160, .most_channels = 10, .layers = 6}), seed,
        1 + seed % 8);
  }
}

TEST_P(EngineTest, MatchesTheReferenceOnLongFilters) {
  for (int seed = 0; seed < 24; ++seed) {
    ExpectSameLayers(
        RandomPlan(seed, precision_, {.longest_side = 9, .most_channels = 400, .layers = 6}), seed,
        1 + seed % 5);
  }
}

TEST_P(EngineTest, MatchesTheReferenceOnWideThreeByThreeConvolutions) {
  for (int seed = 0; seed < 40; ++seed) {
    const testing::PlanSize size{.longest_side = seed % 2 == 0 ? 60 : 14,
                                 .most_channels = seed % 2 == 0 ? 40 : 200,
                                 .layers = 4,
                                 .family = testing::Family::kThreeByThree};
    ExpectSameLayers(RandomPlan(seed, precision_, size), seed, 1 + seed % 3);
  }
}

TEST_P(EngineTest, MatchesTheReferenceOnStridedFiveAndSixPixelWindows) {
  for (int seed = 0; seed < 24; ++seed) {
    const testing::PlanSize size{
        .longest_side = 90, .most_channels = 40, .layers = 4, .family = testing::Family::kStrided};
    ExpectSameLayers(RandomPlan(seed, precision_, size), seed, 1 + seed % 3);
  }
}

// AVX2 then multiplies bytes, and repairs the pairs of weights that could saturate.
TEST_P(EngineTest, MatchesTheReferenceWhereFewWeightsAreLarge) {
  if (precision_ != Precision::kInt8) GTEST_SKIP() << "only int8 has such a path";
  for (int seed = 0; seed < 90; ++seed) {
    const testing::PlanSize size{.longest_side = seed % 3 == 0 ? 70 : 14,
                                 .most_channels = seed % 3 == 0 ? 14 : 130,
                                 .layers = 5,
                                 .small_weights = true};
    ExpectSameLayers(RandomPlan(seed, precision_, size), seed, 1 + seed % 4);
  }
}

// Every code is the most negative and every weight the largest, so each partial sum is as large as
// the proof in Validate allows. The bias cancels the sum, so one lost carry shows.
TEST_P(EngineTest, SumsExactlyInTheWorstCase) {
  const Limits limits = LimitsOf(precision_);
  const int32_t code = precision_ == Precision::kInt8 ? limits.max_code : limits.min_code;
  constexpr int kChannels = 300;
  for (const auto& [size, groups] : {std::pair{7, 1}, {7, kChannels}, {3, 1}}) {
    model::Plan plan{.network = {.input = {size == 3 ? 12 : 5, size == 3 ? 12 : 5}},
                     .precision = precision_};
    const auto append = [&](model::Layer layer, int weight, Requantizer requantizer,
                            int32_t zero_point) {
      layer.shape = *OutputShape(plan.network.layers, layer);
      plan.network.layers.push_back(layer);
      plan.layers.push_back({
          std::vector(kChannels, zero_point),
          std::vector<int16_t>(plan.network.Weights(layer), weight),
          std::vector(kChannels, requantizer),
      });
      plan.layers.back().logit_steps.assign(kChannels, 1);
    };
    plan.network.layers = {*model::InputLayer(plan.network.input)};
    plan.layers = {{.zero_points = {0, 0, 0}}};
    append({"constant", model::Op::kConv, {0}, {kChannels}}, 0, {}, code);
    const int64_t sum = int64_t{code} * -limits.max_weight * size * size * (kChannels / groups);
    append({"sum", model::Op::kConv, {1}, {kChannels}, {size, 1, size / 2, size / 2}, groups},
           -limits.max_weight,
           {.bias = 800 - sum, .multiplier = 16384, .negative_multiplier = 16384}, 0);
    plan.network.labels.assign(kChannels - hls::FirstClass(hls::HeadKind::kYolo), "thing");
    plan.network.head.outputs = {{{2}, {{256, 256}}}};

    EXPECT_THAT(RunReference(plan, RandomFrame(0, plan.network.input))[2].values,
                ::testing::Each(100));
    ExpectSameLayers(plan, 0, 2);
  }
}

TEST_P(EngineTest, GivesTheReferencesDetectionsInBatchesOfAnySize) {
  size_t detections = 0;
  for (int seed = 0; seed < 16; ++seed) {
    const model::Plan plan =
        RandomPlan(seed, precision_, {.longest_side = 64, .most_channels = 12, .layers = 5});
    WorkerPool pool(1 + seed % 4);
    const auto program = CpuDevice(pool, isa_).Load(plan);
    ASSERT_OK(program);
    std::vector<Job> jobs(1 + seed % 7);
    std::vector<Job*> batch;
    for (Job& job : jobs) {
      job = {RandomFrame(static_cast<int>(batch.size()), plan.network.input), kOptions};
      job.options.max_detections -= static_cast<int>(batch.size());
      batch.push_back(&job);
    }
    const auto done = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> result = done->get_future();
    (*program)->Submit(batch, [done](const absl::Status& status) { done->set_value(status); });
    ASSERT_OK(result.get());
    for (const Job& job : jobs) {
      EXPECT_EQ(job.detections,
                DetectReference(plan, RunReference(plan, job.frame), job.frame, job.options));
      detections += job.detections.size();
    }
  }
  EXPECT_GT(detections, 500);
}

// Each threshold is the score of one of the image's own best boxes, so that few cells pass. Before
// each run, another image fills all layers with codes that would be wrong.
TEST_P(EngineTest, GivesTheReferencesDetectionsFromOnlyTheCellsThatPass) {
  int sparse_runs = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const model::Plan plan = RandomPlan(seed, precision_,
                                        {.longest_side = 48,
                                         .most_channels = 20,
                                         .layers = 2,
                                         .family = testing::Family::kBranchingHead});
    ASSERT_OK(Validate(plan));
    WorkerPool pool(1 + seed % 3);
    const auto engine = Engine::Create(plan, isa_, pool);
    ASSERT_OK(engine);
    Job job{RandomFrame(seed, plan.network.input),
            {.max_overlap = hls::kOne, .max_detections = 300}};
    const std::vector<model::Codes> codes = RunReference(plan, job.frame);
    const std::vector<hls::Detection> best = DetectReference(plan, codes, job.frame, job.options);
    for (size_t rank = 0; rank < best.size(); rank = 4 * rank + 1) {
      job.options.min_score = best[rank].score;
      pool.Run([&] {
        (*engine)->RunNetwork(RandomFrame(seed + 1, plan.network.input), [](int) {});
        (*engine)->Run(job);
      });
      EXPECT_EQ(job.detections, DetectReference(plan, codes, job.frame, job.options))
          << "seed " << seed << ", rank " << rank;
      sparse_runs += std::ranges::any_of(
          job.layer_portions, [](float portion) { return portion > 0.1 && portion < 0.6; });
    }
  }
  EXPECT_GT(sparse_runs, 25);
}

INSTANTIATE_TEST_SUITE_P(All, EngineTest,
                         ::testing::Combine(::testing::ValuesIn(kIsas),
                                            ::testing::ValuesIn(model::kPrecisions)),
                         [](const auto& test) {
                           std::string name = IsaName(std::get<0>(test.param)) + "_" +
                                              model::PrecisionName(std::get<1>(test.param));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

// The scripts in tests/cross say what each emulated processor has, so that no kernel is skipped
// unseen.
TEST(IsaTest, FindsAllThatTheProcessorHasAndChoosesTheFastest) {
  const char* const expected = std::getenv("YOLO_TEST_ISAS");
  if (expected == nullptr) GTEST_SKIP() << "YOLO_TEST_ISAS does not list them, slowest first";
  std::string found;
  for (const Isa isa : SupportedIsas()) found += "," + IsaName(isa);
  EXPECT_EQ(found, std::string(",portable,") + expected);
  EXPECT_EQ(*ChooseIsa("auto"), SupportedIsas().back());
}

TEST(WordBufferTest, RefusesASizeThatWouldWrap) {
  EXPECT_THROW(WordBuffer(SIZE_MAX / sizeof(Word) + 2), std::bad_alloc);
}

TEST(RandomPlanTest, CoversEveryKindOfLayerAndMostlyAvoidsSaturation) {
  for (const Precision precision : model::kPrecisions) {
    std::set<std::string> kinds;
    int64_t inside = 0;
    int64_t all = 0;
    for (int seed = 0; seed < 60; ++seed) {
      const model::Plan plan =
          RandomPlan(seed, precision, {.longest_side = 24, .most_channels = 28});
      for (const model::Layer& layer : plan.network.layers)
        kinds.insert(KindName(plan.network, layer));
      for (const model::Codes& codes : RunReference(plan, RandomFrame(seed, plan.network.input))) {
        all += std::ssize(codes.values);
        inside += std::ranges::count_if(codes.values, [&](int32_t code) {
          return code > LimitsOf(precision).min_code && code < LimitsOf(precision).max_code;
        });
      }
    }
    EXPECT_THAT(kinds,
                ::testing::UnorderedElementsAre("input", "conv", "conv+pool", "depthwise", "add",
                                                "maxpool", "upsample", "concat", "slice", "dense",
                                                "average", "space2depth", "reorg", "attention"));
    EXPECT_GT(inside, all / 2);
  }
}

}  // namespace
}  // namespace yolo::device::cpu
