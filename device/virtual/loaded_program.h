#ifndef YOLO_DEVICE_VIRTUAL_LOADED_PROGRAM_H_
#define YOLO_DEVICE_VIRTUAL_LOADED_PROGRAM_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "device/compiler/program.h"
#include "device/host/host_work.h"
#include "device/virtual/virtual_core.h"
#include "kernels/hls/detection.h"
#include "model/reference.h"

namespace yolo::device {

// A Program with its buffers in a virtual core's memory. All three arguments must outlive it.
class LoadedProgram {
 public:
  LoadedProgram(const model::Plan& plan, compiler::Program& program, VirtualCore& core);

  struct Counts {
    int64_t cycles = 0;  // From start to done, summed over the segments.
    std::vector<core::Report>
        by_layer;  // Each layer's own. Zero for those that the core does not compute.
  };

  // Takes a whole batch through the network. Calls `after_layer` with each layer's index as soon as
  // its last word has reached memory. Fails unless every run ends as done.
  absl::StatusOr<Counts> Run(std::span<const image::Frame> frames,
                             absl::FunctionRef<void(int)> after_layer);
  model::Codes Output(int layer, int image) const;
  // The head's kernel, after Run. `options` has an entry for each image, with its extents.
  std::vector<std::vector<hls::Detection>> Detect(std::span<const hls::Options> options) const;

  CoreArguments Arguments(const compiler::Segment& segment) const;
  core::Report Report(int index) const;

 private:
  const model::Plan& plan_;
  const compiler::Program& program_;
  const host::HostWork host_;
  VirtualCore& core_;
  std::vector<uint8_t> tensors_;
  std::vector<uint8_t> reports_;
};

}  // namespace yolo::device

#endif  // YOLO_DEVICE_VIRTUAL_LOADED_PROGRAM_H_
