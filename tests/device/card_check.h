#ifndef YOLO_TESTS_DEVICE_CARD_CHECK_H_
#define YOLO_TESTS_DEVICE_CARD_CHECK_H_

#include "device/compiler/estimate.h"
#include "device/virtual/loaded_program.h"
#include "model/head_tables.h"
#include "tests/device/missing_wait.h"
#include "tests/device/random_plan.h"
#include "tests/testing.h"

namespace yolo::testing {

// Compiles `plan`, runs a batch on `core`, and compares every layer and the boxes with the
// reference. Returns false, having checked nothing, if the plan does not fit the board.
inline bool ExpectSameAsReference(const model::Plan& plan, const core::Board& board,
                                  device::VirtualCore& core, int seed, int batch) {
  SCOPED_TRACE(absl::StrCat(board.name, ", seed ", seed, ", batch ", batch));
  auto program = device::compiler::Compile(plan, board, batch);
  if (!program.ok()) {
    EXPECT_THAT(program, FailsWith("one row of it reads"));
    return false;
  }
  EXPECT_EQ(MissingWait(*program), "");
  const int64_t estimate = Estimate(*program, board).total;
  std::vector<image::Frame> frames;
  std::vector<hls::Options> options;
  std::vector<std::vector<model::Codes>> expected;
  for (int i = 0; i < batch; ++i) {
    frames.push_back(RandomFrame(seed + i, plan.network.input));
    options.push_back(model::PlacedOptions({hls::kOne / 8, hls::kOne / 2, 20 + i}, frames[i]));
    expected.push_back(RunReference(plan, frames[i]));
  }
  device::LoadedProgram loaded(plan, *program, core);
  std::string wrong;
  int checked = 0;
  const auto counts = loaded.Run(frames, [&](int index) {
    EXPECT_EQ(index, checked++);
    for (int i = 0; i < batch && wrong.empty(); ++i) {
      const model::Layer& layer = plan.network.layers[index];
      if (loaded.Output(index, i) != expected[i][index])
        wrong = layer.name + ", " + KindName(plan.network, layer);
    }
  });
  EXPECT_OK(counts);
  int64_t busy = 0;
  for (size_t i = 0; counts.ok() && i < plan.layers.size(); ++i) busy += counts->by_layer[i].busy;
  EXPECT_GE(estimate, busy);
  EXPECT_EQ(checked, plan.layers.size());
  EXPECT_EQ(wrong, "");
  const auto boxes = loaded.Detect(options);
  for (int i = 0; i < batch && wrong.empty(); ++i) {
    EXPECT_EQ(boxes[i], DetectReference(plan, expected[i], frames[i], options[i]));
  }
  return true;
}

}  // namespace yolo::testing

#endif  // YOLO_TESTS_DEVICE_CARD_CHECK_H_
