// Layers whose planes do not mix. Each band of each plane is copied with its padding, small enough
// to stay in the first-level cache, and the window slides over the copy.
#include "device/cpu/simd/depthwise_layout.h"
#include "device/cpu/steps/constants.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

constexpr int kBandWords = (16 << 10) / kWordBytes;

std::vector<Pattern> PackDepthwise(const StepInputs& inputs, const DepthwiseLayout& layout) {
  const int size = inputs.layer().window.size;
  const int per_plane = layout.size * layout.patterns_per_row();
  std::vector<Pattern> patterns(inputs.out().planes.size() * per_plane);
  const int16_t* weight = inputs.integers().weights.data();
  for (int c = 0; c < inputs.layer().shape.channels; ++c) {
    for (int tap = 0; tap < size * size; ++tap, ++weight) {
      Pattern* row =
          &patterns[c / layout.channels * per_plane + tap / size * layout.patterns_per_row()];
      for (int output = 0; output < layout.channels; ++output) {
        const int span = layout.SpanOf(output, tap % size);
        const int slot = output * layout.stride + tap % size - layout.SpanStart(span);
        for (int lane = c % layout.channels; lane < 4; lane += layout.channels) {
          row[layout.PatternIndex(output, span)].words[lane] |=
              InSlot(*weight, slot, layout.channels);
        }
      }
    }
  }
  return patterns;
}

class SlideStep final : public PatchStep {
 public:
  explicit SlideStep(const StepInputs& inputs)
      : kernels_(inputs.kernels),
        window_(inputs.layer().window),
        in_shape_(inputs.in_shape()),
        out_shape_(inputs.layer().shape),
        in_planes_(inputs.in().planes),
        out_planes_(inputs.out().planes) {
    const int channels = kernels_.word_channels;
    if (inputs.layer().weighted()) {
      // Other sizes are filled up with zeros to the next one that has a kernel.
      window_.size = std::max(window_.size | 1, 3);
      weights_ = PackDepthwise(inputs, {channels, window_.size, window_.stride});
      requantizer_ = PackedRequantizer(inputs, Lanes::kByPixel);
      paddings_ = ZeroPointWords(inputs);
    } else {
      Word lowest = 0;
      for (int slot = 0; slot < channels; ++slot) {
        lowest |= InSlot(LimitsOf(inputs.plan.precision).min_code, slot, channels);
      }
      paddings_.assign(in_planes_.size(), lowest);
    }

    padded_width_ = PaddedLength(out_shape_.width);
    // Rows shorter than a vector spill into the next, so one task must have them all.
    strip_rows_ = out_shape_.width < kernels_.vector_words ? out_shape_.height : 1;
    strip_pixels_ = strip_rows_ * out_shape_.width;
    bands_ = DivideUp(out_shape_.height,
                      std::max(kBandWords / padded_width_ / window_.stride, 2 * window_.size));
    planes_ = static_cast<int>(out_planes_.size());
    strips_ = out_shape_.height / strip_rows_;
    bands_ = std::min(bands_, strips_);
    shared_bands_ = KeepsPlanesWhole(in_shape_) ? bands_ : std::min(inputs.Evenly(bands_), strips_);
    padded_words_ = PaddedLength(DivideUp(out_shape_.height, bands_)) * padded_width_ + kGuardWords;
    scratch_words_ = padded_words_ + padded_width_ + kGuardWords;

    const int64_t vectors = std::ssize(out_planes_) * out_shape_.height *
                            DivideUp(out_shape_.width, kernels_.vector_words);
    constexpr int kOperationsPerKernelRow = 16;
    tasks_ = std::min(pieces(), inputs.TasksFor(vectors * window_.size * kOperationsPerKernelRow));
  }

  void Run(int task, const Workplace& place) const override {
    const Share share(pieces(), tasks_, task);
    for (int band = share.begin / planes_; band * planes_ < share.end; ++band) {
      const int first = band * planes_;
      RunPatch(Share(strips_, shared_bands_, band),
               {std::max(share.begin - first, 0), std::min(share.end - first, planes_)}, place);
    }
  }

  void RunPatch(Range strips, Range planes, const Workplace& place) const override {
    const Range rows{strips.begin * strip_rows_, strips.end * strip_rows_};
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      kernels_.crop({place.arena + in_planes_[plane], in_shape_.width, in_shape_.height,
                     paddings_[plane], rows.begin * window_.stride - window_.pad_before,
                     -window_.pad_before, 1, padded_width_, PaddedLength(rows.size()),
                     place.scratch});
      Slide slide{place.scratch,
                  padded_width_,
                  window_.size,
                  window_.stride,
                  place.arena + out_planes_[plane] + rows.begin * out_shape_.width,
                  out_shape_.width,
                  rows.size()};
      if (weights_.empty()) {
        kernels_.max_pool(slide, place.scratch + padded_words_);
        continue;
      }
      slide.weights = &weights_[weights_.size() / planes_ * plane];
      slide.constants = requantizer_.plane(plane);
      slide.layer = requantizer_.layer();
      kernels_.depthwise(slide);
    }
  }

 private:
  int pieces() const { return shared_bands_ * planes_; }
  int PaddedLength(int outputs) const { return (outputs - 1) * window_.stride + window_.size; }

  PackedRequantizer requantizer_;
  const KernelSet kernels_;
  model::Window window_;
  const model::Shape in_shape_;
  const model::Shape out_shape_;
  const std::vector<int32_t> in_planes_;
  const std::vector<int32_t> out_planes_;
  std::vector<Word> paddings_;
  std::vector<Pattern> weights_;  // Empty for a max-pool.
  int padded_width_ = 0;
  int padded_words_ = 0;
  int strip_rows_ = 0;
};

}  // namespace

std::unique_ptr<PatchStep> MakeSlideStep(const StepInputs& inputs) {
  return std::make_unique<SlideStep>(inputs);
}

}  // namespace yolo::device::cpu
