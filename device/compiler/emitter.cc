#include "device/compiler/emitter.h"

#include "system/status.h"

namespace yolo::device::compiler {
namespace {

// The core counts them in 22 bits.
constexpr int64_t kMaxInstructions = (1 << 22) - 1;

}  // namespace

Emitter::Emitter(Program& program, ConstantPool& constants, Precision precision)
    : program_(program),
      segment_(program.segments.emplace_back(
          Segment{std::ssize(program.code) / core::kInstructionBytes})),
      constants_(constants),
      activations_(program.layout.core.activation_words()),
      stores_(program.layout.planes.size()) {
  const core::CoreShape& core = program.layout.core;
  for (int target = 0; target <= core::kCurve; ++target) {
    tables_.emplace_back(core.RowsOf(static_cast<core::Target>(target)));
  }
  const Limits limits = LimitsOf(precision);
  Append(core::Begin{core::kBegin, core.identity(), program.layout.wide, limits.min_code,
                     limits.max_code});
}

template <typename Instruction>
void Emitter::Append(const Instruction& instruction) {
  program_.code.resize(program_.code.size() + core::kInstructionBytes);
  constants_.Write(instruction, &*(program_.code.end() - core::kInstructionBytes));
  if (++segment_.instructions > kMaxInstructions) {
    status_.Update(
        Invalid("the program would have over ", WithCommas(kMaxInstructions), " instructions"));
  }
  if (constants_.misfit() != nullptr) {
    status_.Update(Invalid("it is too large for the core's field `", constants_.misfit(), "`"));
  }
}

Ring::Block& Emitter::LoadBlock(const Pass& pass, absl::FunctionRef<std::vector<Load>()> loads) {
  if (Ring::Block* block = activations_.Find(pass.block_key)) return *block;
  Wait free;
  Ring::Block& block = activations_.Place(pass.block_key, pass.block_words, free);
  for (auto& [plane, end_pixel, gather] : loads()) {
    const auto store = std::ranges::lower_bound(stores_[plane], std::pair(end_pixel, int64_t{0}));
    gather.opcode = core::kGather;
    gather.wait_read = free.read;
    gather.wait_stored = store == stores_[plane].end() ? 0 : store->second;
    gather.at += block.at;
    Append(gather);
    block.loaded = ++gathered_;
  }
  return block;
}

// Returns its first row.
int Emitter::Use(const Constant& constant, core::Compute& compute) {
  if (constant.rows == 0) return 0;
  Ring& table = tables_[constant.target];
  Ring::Block* block = table.Find(constant.address);
  if (block == nullptr) {
    Wait free;
    block = &table.Place(constant.address, constant.rows, free);
    Append(core::Fill{core::kFill, free.read, free.stored, constant.address, constant.target,
                      constant.rows, block->at});
    block->loaded = ++filled_;
  }
  // The requantisers read their constants after the array has read its operands.
  const bool late = constant.target == core::kChannels || constant.target == core::kCurve;
  block->last_use = {done_.read, late ? done_.stored : 0};
  compute.wait_filled = std::max(compute.wait_filled, block->loaded);
  return block->at;
}

void Emitter::Emit(Pass pass, absl::FunctionRef<std::vector<Load>()> loads) {
  if (!status_.ok()) return;
  core::Compute& compute = pass.compute;
  Ring::Block& block = LoadBlock(pass, loads);
  block.last_use = {++done_.read};
  compute.opcode = core::kCompute;
  compute.wait_gathered = block.loaded;
  compute.at += block.at;
  compute.tap_row += Use(pass.taps, compute);
  compute.pad_row += Use(pass.pads, compute);

  const Plane& plane = program_.layout.planes[pass.plane];
  compute.words = plane.words;
  if (compute.partial == 0) {
    stores_[pass.plane].emplace_back(pass.end_pixel, ++done_.stored);
    stored_words_ += (pass.end_pixel - pass.first_pixel) * plane.words;
    compute.address = plane.AddressOf(pass.first_pixel);
    compute.channel_row = Use(pass.channels, compute);
    compute.curved = pass.curve.rows > 0 ? 1 : 0;
    compute.curve_page = Use(pass.curve, compute) / core::kCurvePageRows;
  }
  compute.weight_row = Use(pass.weights, compute);
  Append(compute);
}

void Emitter::EndLayer(int layer) {
  if (!status_.ok()) return;
  uint8_t* last = &*(program_.code.end() - core::kInstructionBytes);
  auto compute = core::Decode<core::Compute>(last);
  compute.reports = 1;
  Encode(compute, last);
  segment_.layers.push_back({layer, stored_words_});
}

}  // namespace yolo::device::compiler
