#ifndef YOLO_DEVICE_COMPILER_EMITTER_H_
#define YOLO_DEVICE_COMPILER_EMITTER_H_

#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "device/compiler/constant_pool.h"
#include "device/compiler/program.h"
#include "device/compiler/ring.h"

namespace yolo::device::compiler {

// A Gather whose `at` counts from the start of its block, and which has no waits yet.
struct Load {
  int plane = 0;
  int64_t end_pixel = 0;  // It reads none from here on.
  core::Gather gather;
};

// A Compute, and what it needs in the buffers.
struct Pass {
  // Its `at` counts from the start of the block. Rows, waits and the address are left out.
  core::Compute compute;
  int64_t block_key = 0;  // The same for passes with the same loads.
  int block_words = 0;
  Constant weights;
  Constant channels;
  Constant taps;  // `tap_row` and `pad_row` count from the start of these two.
  Constant pads;
  Constant curve;
  // What it stores. Each plane must be stored in order.
  int plane = 0;
  int64_t first_pixel = 0;
  int64_t end_pixel = 0;
};

// Turns passes into instructions. It loads only what the buffers do not hold, and lets each
// instruction wait only for those that it really depends on, so that loads run ahead, even into the
// next layer.
class Emitter {
 public:
  // Adds a segment to `program`.
  Emitter(Program& program, ConstantPool& constants, Precision precision);

  // The first of `count` block keys that are new.
  int64_t NewKeys(int64_t count) { return std::exchange(next_key_, next_key_ + count); }

  // `loads` is called if the block has to be loaded.
  void Emit(Pass pass, absl::FunctionRef<std::vector<Load>()> loads);
  // Makes the last pass report.
  void EndLayer(int layer);

  // The passes of this segment that have stored to a plane.
  int Stores(int plane) const { return static_cast<int>(stores_[plane].size()); }

  // Once it is not OK, passes are ignored.
  const absl::Status& status() const { return status_; }

 private:
  template <typename Instruction>
  void Append(const Instruction& instruction);
  Ring::Block& LoadBlock(const Pass& pass, absl::FunctionRef<std::vector<Load>()> loads);
  int Use(const Constant& constant, core::Compute& compute);

  Program& program_;
  Segment& segment_;
  ConstantPool& constants_;
  Ring activations_;
  std::vector<Ring> tables_;  // By target.
  // For each plane: the end pixel of each pass that stored to it, and the count of stores then.
  std::vector<std::vector<std::pair<int64_t, int64_t>>> stores_;
  int64_t gathered_ = 0;
  int64_t filled_ = 0;
  Wait done_;
  int64_t stored_words_ = 0;
  int64_t next_key_ = 0;
  absl::Status status_;
};

}  // namespace yolo::device::compiler

#endif  // YOLO_DEVICE_COMPILER_EMITTER_H_
