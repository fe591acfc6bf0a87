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
        sources_.push_back(inputs.Place(
            inputs.plan.network.MovedFrom(inputs.layer(), std::min(c, shape_.channels - 1))));
      }
    }
  }

  void Run(int task, const Workplace& place) const override {
    const Share planes = Planes(task);
    for (int i = planes.begin; i < planes.end; ++i) {
      std::array<Slot, kMaxWordChannels> slots{};
      for (int c = 0; c < kernels_.word_channels; ++c) {
        slots[c] = sources_[i * kernels_.word_channels + c].In(place.arena);
      }
      kernels_.regroup(slots.data(), shape_.pixels(), place.arena + out_.planes[out_.own[i]]);
    }
  }

 private:
  std::vector<ChannelPlace> sources_;
};

// Space-to-depth and reorg, by a table of where each code comes from.
class GatherStep final : public CopyStep {
 public:
  explicit GatherStep(const StepInputs& inputs)
      : CopyStep(inputs), pitch_(vectors_ * kernels_.vector_words) {
    const model::Shape& in = inputs.in_shape();
    const int source = inputs.layer().inputs[0];
    places_.resize(int64_t{shape_.channels} * pitch_);
    for (int c = 0; c < shape_.channels; ++c) {
      // An output channel's first code lies in the first of the planes that it reads.
      bases_.push_back(inputs.Place(inputs.plan.network.MovedFrom(inputs.layer(), c)).plane);
      for (int i = 0; i < shape_.pixels(); ++i) {
        const int64_t index = SourceIndex(inputs.layer().op, in, int64_t{c} * shape_.pixels() + i);
        const ChannelPlace from = inputs.Place({source, static_cast<int>(index / in.pixels())});
        places_[int64_t{c} * pitch_ + i] = static_cast<int32_t>(
            (from.plane - bases_[c] + index % in.pixels()) * kernels_.word_channels + from.slot);
      }
    }
  }

  void Run(int task, const Workplace& place) const override {
    const Share planes = Planes(task);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      const int first = plane * kernels_.word_channels;
      std::array<const Word*, kMaxWordChannels> bases{};
      for (int c = 0; c < kernels_.word_channels; ++c) bases[c] = place.arena + bases_[first + c];
      kernels_.gather(bases.data(), &places_[int64_t{first} * pitch_], pitch_,
                      place.arena + out_.planes[plane]);
    }
  }

 private:
  const int pitch_;
  std::vector<int32_t> bases_;
  std::vector<int32_t> places_;
};

}  // namespace

std::unique_ptr<Step> MakeCopyStep(const StepInputs& inputs) {
  switch (inputs.layer().op) {
    case model::Op::kInput:
      return std::make_unique<InputStep>(inputs);
    case model::Op::kUpsample:
      return std::make_unique<UpsampleStep>(inputs);
    case model::Op::kSpaceToDepth:
    case model::Op::kReorg:
      return std::make_unique<GatherStep>(inputs);
    default:
      return std::make_unique<RegroupStep>(inputs);
  }
}

}  // namespace yolo::device::cpu
