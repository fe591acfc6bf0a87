#include "model/quantize/quantize.h"

#include <cmath>
#include <random>

#include "model/float_engine.h"
#include "model/import/darknet_weights.h"
#include "model/import/simplify.h"
#include "model/quantize/fit_curve.h"
#include "model/reference.h"
#include "tests/testing.h"

namespace yolo::model {
namespace {

class QuantizeTest : public ::testing::TestWithParam<Precision> {
 protected:
  image::Frame Noise(int seed) const {
    image::Frame frame{image::Pixels(4 * graph_.network.layers[0].shape.pixels())};
    std::ranges::generate(frame.pixels, std::mt19937(seed));
    return frame;
  }

  absl::StatusOr<Quantized> Run(int threads = 1) const {
    WorkerPool pool(threads);
    const auto statistics = Calibrate(
        graph_, 20, [&](int seed) { return Noise(seed); }, pool);
    return statistics.ok() ? Quantize(graph_, *statistics, GetParam()) : statistics.status();
  }

  // In every layer, on an image that calibration did not see.
  void ExpectCloseToFloat() const {
    const double allowed = GetParam() == Precision::kInt8    ? 0.04
                           : GetParam() == Precision::kInt12 ? 0.006
                                                             : 0.002;
    const auto quantized = Run();
    ASSERT_OK(quantized);
    const std::vector<Codes> codes = RunReference(quantized->plan, Noise(99));
    RunFloat(graph_, Noise(99), [&](int layer, const Reals& reals) {
      double error = 0;
      double signal = 0;
      for (int c = 0; c < reals.shape.channels; ++c) {
        for (int i = 0; i < reals.shape.pixels(); ++i) {
          const auto [step, zero_point] = quantized->scales[layer][c];
          error +=
              std::pow((codes[layer].channel(c)[i] - zero_point) * step - reals.channel(c)[i], 2);
          signal += std::pow(reals.channel(c)[i], 2);
        }
      }
      EXPECT_LT(std::sqrt(error / signal), allowed) << graph_.network.layers[layer].name;
    });
  }

  Graph graph_ = Simplify(WithRandomWeights(
      ReadDarknetCfg(testing::SourceDir() / "tests/model/golden/format1.cfg").value()));
};

TEST_P(QuantizeTest, FollowsFloatThroughEveryOperator) { ExpectCloseToFloat(); }

TEST_P(QuantizeTest, FollowsFloatThroughEveryCurve) {
  for (const Activation curve :
       {Activation::kSigmoid, Activation::kTanh, Activation::kMish, Activation::kHardSwish}) {
    graph_.network.layers[2].activation = curve;
    ExpectCloseToFloat();
  }
}

TEST_P(QuantizeTest, CopesWithDeadConstantAndMostlyNegativeChannels) {
  FloatLayer& first = graph_.layers[1];
  std::fill_n(&first.weights[0], 27, 0);
  first.biases[0] = 0;
  std::fill_n(&first.weights[27], 27, 1e-20F);
  first.biases[1] = 0.7F;
  first.biases[2] = -9;
  graph_.layers[4].biases[0] = -1e9;  // Before a ReLU.
  ExpectCloseToFloat();
}

TEST_P(QuantizeTest, GivesTheSamePlanOnAnyNumberOfThreads) {
  EXPECT_EQ(Run(1).value().plan, Run(3).value().plan);
}

TEST_P(QuantizeTest, RefusesANetworkThatOverflowsInFloat) {
  std::ranges::fill(graph_.layers[1].weights, 3e38F);
  EXPECT_THAT(Run(), testing::FailsWith("layer conv0 overflows in float"));
}

// docs/arithmetic.md states these bounds.
TEST_P(QuantizeTest, CurvesKeepTheirErrorBoundsOnAllInputs) {
  const bool wide = GetParam() != Precision::kInt8;
  const auto check = [&](Activation activation, double highest, double (*exact)(double)) {
    const FittedCurve fitted = FitCurve(activation, highest, 0, LimitsOf(GetParam()));
    const double allowed = 1.5 * fitted.output_step + (wide ? 0.00005 : 0.004);
    for (int x = -32768; x <= 32767; ++x) {
      ASSERT_NEAR(static_cast<double>(Evaluate(fitted.curve, x)) * fitted.output_step,
                  exact(x * fitted.input_step), allowed)
          << ActivationName({.activation = activation}) << " up to " << highest << " at " << x;
    }
  };
  for (const double highest : {1.0, 30.0, 200.0, 5000.0}) {
    check(Activation::kSilu, highest, [](double x) { return x * (1 + std::tanh(x / 2)) / 2; });
  }
  check(Activation::kSigmoid, 1, [](double x) { return (1 + std::tanh(x / 2)) / 2; });
  check(Activation::kTanh, 1, [](double x) { return 1 - 2 / (std::exp(2 * x) + 1); });
}

INSTANTIATE_TEST_SUITE_P(All, QuantizeTest, ::testing::ValuesIn(kPrecisions),
                         [](const auto& test) { return PrecisionName(test.param); });

}  // namespace
}  // namespace yolo::model
