// Layers with one output pixel. Each weight is used once, so the time goes into reading them.
#include <array>
#include <utility>

#include "device/cpu/steps/constants.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

class DenseStep final : public Step {
 public:
  explicit DenseStep(const StepInputs& inputs)
      : kernels_(inputs.kernels),
        limits_(LimitsOf(inputs.plan.precision)),
        grouped_(inputs.layer().groups > 1),
        pixels_(inputs.in_shape().pixels()),
        in_planes_(inputs.in().planes),
        out_planes_(inputs.out().planes),
        requantizers_(OffsetRequantizers(inputs)),
        zero_points_(inputs.integers().zero_points),
        curve_(inputs.integers().curve),
        vectors_(
            DivideUp(pixels_ * (grouped_ ? 1 : std::ssize(in_planes_)), kernels_.vector_words)),
        words_per_plane_(int64_t{vectors_} * kernels_.vector_words * kernels_.word_channels),
        weights_(std::ssize(out_planes_) * words_per_plane_) {
    Pack(inputs);
    constexpr int kOperationsPerRow = 4;  // A vector that comes from memory.
    constexpr int kOperationsToFinish = 40;
    tasks_ = inputs.TasksFor(std::ssize(requantizers_) *
                             (kOperationsPerRow * vectors_ + kOperationsToFinish));
    scratch_words_ = int64_t{vectors_} * kernels_.vector_words;
  }

  void Run(int task, const Workplace& place) const override {
    if (!grouped_ && std::exchange(place.scratch_holds, 0) != 0) {
      Word* next = place.scratch;
      for (const int32_t plane : in_planes_) next = std::copy_n(place.arena + plane, pixels_, next);
    }
    const int channels = kernels_.word_channels;
    const Share planes(static_cast<int>(out_planes_.size()), tasks_, task);
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      std::array<int64_t, kMaxWordChannels> sums{};
      kernels_.dot(grouped_ ? place.arena + in_planes_[plane] : place.scratch,
                   weights_.data() + plane * words_per_plane_, vectors_, sums.data());
      Word word = 0;
      for (int slot = 0, c = plane * channels; slot < channels && c < std::ssize(requantizers_);
           ++slot, ++c) {
        word |= InSlot(Requantize(sums[slot], requantizers_[c], curve_, zero_points_[c], limits_),
                       slot, channels);
      }
      place.arena[out_planes_[plane]] = word;
    }
  }

 private:
  void Pack(const StepInputs& inputs) {
    const int channels = kernels_.word_channels;
    const int width = kernels_.vector_words;
    const int16_t* weight = inputs.integers().weights.data();
    std::fill_n(weights_.data(), std::ssize(out_planes_) * words_per_plane_, 0);
    std::vector<Word> row(vectors_ * width);
    for (int c = 0; c < std::ssize(requantizers_); ++c) {
      std::ranges::fill(row, 0);
      for (int from = 0; from < (grouped_ ? 1 : inputs.in_shape().channels); ++from) {
        const int slot = (grouped_ ? c : from) % channels;
        for (Word& word : std::span(row).subspan(from / channels * pixels_, pixels_)) {
          word |= InSlot(*weight++, slot, channels);
        }
      }
      Word* const first = weights_.data() + c / channels * words_per_plane_ + c % channels * width;
      for (int v = 0; v < vectors_; ++v)
        std::copy_n(&row[v * width], width, first + v * channels * width);
    }
  }

  const KernelSet kernels_;
  const Limits limits_;
  const bool grouped_;
  const int pixels_;
  const std::vector<int32_t> in_planes_;
  const std::vector<int32_t> out_planes_;
  const std::vector<Requantizer> requantizers_;
  const std::vector<int32_t> zero_points_;
  const Curve curve_;
  const int vectors_;  // Of the input that one output plane reads.
  const int64_t words_per_plane_;
  const WordBuffer weights_;
};

}  // namespace

std::unique_ptr<Step> MakeDenseStep(const StepInputs& inputs) {
  return std::make_unique<DenseStep>(inputs);
}

}  // namespace yolo::device::cpu
