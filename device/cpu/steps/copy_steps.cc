// Layers that only copy codes.
#include <array>

#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

// What copying a vector costs beside a multiplication, as it mostly misses the first-level cache.
constexpr int kOperationsPerVector = 8;

class CopyStep : public Step {
 protected:
  explicit CopyStep(const StepInputs& inputs)
      : kernels_(inputs.kernels),
        shape_(inputs.layer().shape),
        out_(inputs.out()),
        vectors_(DivideUp(shape_.pixels(), kernels_.vector_words)) {
    tasks_ = inputs.TasksFor(std::ssize(out_.own) * vectors_ * kOperationsPerVector);
  }

  // A task's part of the planes that the layer writes.
  Share Planes(int task) const { return {static_cast<int>(out_.own.size()), tasks_, task}; }

  const KernelSet kernels_;
  const model::Shape shape_;
  const PlacedTensor out_;
  const int vectors_;
};

class InputStep final : public CopyStep {
 public:
  explicit InputStep(const StepInputs& inputs) : CopyStep(inputs) {}

  void Run(int task, const Workplace& place) const override {
    const Share vectors(vectors_, tasks_, task);
    const int begin = vectors.begin * kernels_.vector_words;
    const int end = std::min(vectors.end * kernels_.vector_words, shape_.pixels());
    kernels_.load_frame(place.frame + begin * image::Frame::kBytesPerPixel, end - begin,
                        place.arena + out_.planes[0] + begin, out_.plane_words,
                        static_cast<int>(out_.planes.size()));
  }
};

class UpsampleStep final : public CopyStep {
 public:
  explicit UpsampleStep(const StepInputs& inputs)
      : CopyStep(inputs), in_planes_(inputs.in().planes), factor_(inputs.layer().window.stride) {}

  void Run(int task, const Workplace& place) const override {
    const Share planes = Planes(task);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      kernels_.upsample(place.arena + in_planes_[plane], shape_.width / factor_,
                        shape_.height / factor_, factor_, place.arena + out_.planes[plane]);
    }
  }

 private:
  const std::vector<int32_t> in_planes_;
  const int factor_;
};

// Builds those planes of a concatenation or slice that could not be borrowed: usually none.
class RegroupStep final : public CopyStep {
 public:
  explicit RegroupStep(const StepInputs& inputs) : CopyStep(inputs) {
    const int channels = kernels_.word_channels;
    for (const int plane : out_.own) {
      for (int c = plane * channels; c < (plane + 1) * channels; ++c) {
        const model::ChannelRef from =
            inputs.plan.network.MovedFrom(inputs.layer(), std::min(c, shape_.channels - 1));
        sources_.push_back({inputs.memory.tensors[from.layer].planes[from.channel / channels],
                            from.channel % channels});
      }
    }
  }

  void Run(int task, const Workplace& place) const override {
    const Share planes = Planes(task);
    for (int i = planes.begin; i < planes.end; ++i) {
      std::array<Slot, kMaxWordChannels> slots{};
      for (int c = 0; c < kernels_.word_channels; ++c) {
        const Source& source = sources_[i * kernels_.word_channels + c];
        slots[c] = {place.arena + source.plane, source.slot};
      }
      kernels_.regroup(slots.data(), shape_.pixels(), place.arena + out_.planes[out_.own[i]]);
    }
  }

 private:
  struct Source {
    int32_t plane;
    int slot;
  };
  std::vector<Source> sources_;
};

}  // namespace

std::unique_ptr<Step> MakeCopyStep(const StepInputs& inputs) {
  if (inputs.layer().op == model::Op::kInput) return std::make_unique<InputStep>(inputs);
  if (inputs.layer().op == model::Op::kUpsample) return std::make_unique<UpsampleStep>(inputs);
  return std::make_unique<RegroupStep>(inputs);
}

}  // namespace yolo::device::cpu
