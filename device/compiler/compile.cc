#include <optional>

#include "device/compiler/lower.h"
#include "system/status.h"

namespace yolo::device::compiler {
namespace {

// Instructions address words in 28 bits, and the head's kernel bytes in 32.
constexpr int64_t kMaxTensorWords = (1 << 28) - 1;

absl::Status Lower(const Lowering& lowering) {
  const model::Op op = lowering.layer().op;
  if (op == model::Op::kDense) {
    LowerDense(lowering);
  } else {
    const bool shuffles = op == model::Op::kSpaceToDepth || op == model::Op::kReorg;
    RETURN_IF_ERROR(shuffles ? LowerShuffle(lowering) : LowerWindow(lowering));
  }
  lowering.emitter.EndLayer(lowering.index);
  return lowering.emitter.status();
}

}  // namespace

absl::StatusOr<Program> Compile(const model::Plan& plan, const core::Board& board, int batch) {
  if (batch < 1 || batch > kMaxBatch) return Invalid("a batch has 1 to ", kMaxBatch, " images");
  Program program{Layout(plan, board.core, batch)};
  if (program.layout.words > kMaxTensorWords) {
    return Invalid("the tensors are too large for ", board.name, ". Use a smaller input or batch");
  }
  ConstantPool constants(board.core, program.layout.wide, program.weights);
  std::optional<Emitter> emitter(std::in_place, program, constants, plan.precision);
  for (int i = 1; i < std::ssize(plan.layers); ++i) {
    const model::Layer& layer = plan.network.layers[i];
    if (layer.op == model::Op::kAttention) {
      program.segments.back().host_layer = i;
      emitter.emplace(program, constants, plan.precision);
    } else if (!IsView(layer)) {
      RETURN_IF_ERROR(About(absl::StrCat("layer ", layer.name, " does not fit ", board.name),
                            Lower({plan, i, board, program.layout, constants, *emitter})));
    }
  }
  return program;
}

}  // namespace yolo::device::compiler
