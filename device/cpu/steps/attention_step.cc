// Each thread first lays out all queries, keys and values for the kernel, which is little work
// beside the products. A task then takes some tiles of queries through every head.
#include <array>
#include <utility>

#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

class AttentionStep final : public Step {
 public:
  explicit AttentionStep(const StepInputs& inputs)
      : kernels_(inputs.kernels),
        heads_(inputs.layer().groups),
        positions_(inputs.layer().shape.pixels()),
        score_shift_(inputs.integers().score_shift),
        out_planes_(inputs.out().planes),
        tile_words_(kAttentionVectors * kernels_.vector_words),
        pitch_(DivideUp(positions_ + kAttentionRows, tile_words_) * tile_words_) {
    const std::vector<int>& sources = inputs.layer().inputs;
    const int channels = inputs.in_shape().channels;
    const int depth = channels / heads_;
    for (int input = 0; input < 2; ++input) {
      for (int c = 0; c < channels; ++c) {
        operands_.push_back({inputs.Place({sources[input], c}),
                             inputs.plan.layers[sources[input]].zero_points[c],
                             inputs.integers().operand_gains[input * channels + c]});
        // A head of odd depth is filled up with a channel of zeros.
        if (depth % 2 != 0 && c % depth == depth - 1)
          operands_.push_back({operands_.back().place, 0, 0});
      }
    }
    for (int c = 0; c < inputs.layer().shape.channels; ++c)
      values_.push_back(inputs.Place({sources[2], c}));

    values_start_ = std::ssize(operands_) / 2 * pitch_;
    scores_start_ = values_start_ + (std::ssize(values_) + kAttentionRows) * pitch_ / 2;
    codes_start_ = scores_start_ + (positions_ + kAttentionRows) * tile_words_;
    scratch_words_ = codes_start_ + (std::ssize(values_) + kAttentionRows) * tile_words_;
    const int64_t operations = inputs.plan.network.Macs(inputs.layer()) / kernels_.vector_words;
    tasks_ = std::min(tiles(), inputs.TasksFor(operations));
  }

  void Run(int task, const Workplace& place) const override {
    if (std::exchange(place.scratch_holds, 0) != 0) LayOut(place);
    const int pairs = static_cast<int>(operands_.size()) / 4 / heads_;
    const int value_channels = static_cast<int>(values_.size()) / heads_;
    const Share share(tiles(), tasks_, task);
    for (int first = share.begin * tile_words_; first < share.end * tile_words_;
         first += tile_words_) {
      for (int head = 0; head < heads_; ++head) {
        kernels_.attend({place.scratch + head * pairs * pitch_ + first,
                         place.scratch + (heads_ + head) * pairs * pitch_,
                         place.scratch + values_start_ + head * value_channels * pitch_ / 2, pitch_,
                         pairs, value_channels, positions_, score_shift_,
                         place.scratch + scores_start_,
                         place.scratch + codes_start_ + head * value_channels * tile_words_});
      }
      for (int plane = 0; plane < std::ssize(out_planes_); ++plane) {
        std::array<Slot, kMaxWordChannels> rows{};
        for (int c = 0; c < kernels_.word_channels; ++c) {
          rows[c] = {
              place.scratch + codes_start_ + (plane * kernels_.word_channels + c) * tile_words_, 0};
        }
        kernels_.regroup(rows.data(), tile_words_, place.arena + out_planes_[plane] + first);
      }
    }
  }

 private:
  struct PlacedOperand {
    Operand In(const Word* arena) const { return {place.In(arena), zero_point, gain}; }

    ChannelPlace place;
    int32_t zero_point;
    int32_t gain;
  };

  int tiles() const { return DivideUp(positions_, tile_words_); }

  void LayOut(const Workplace& place) const {
    for (size_t i = 0; i < operands_.size(); i += 2) {
      const std::array two = {operands_[i].In(place.arena), operands_[i + 1].In(place.arena)};
      kernels_.pair_channels(two.data(), positions_, pitch_, place.scratch + i / 2 * pitch_);
    }
    for (size_t c = 0; c < values_.size(); ++c) {
      kernels_.pair_positions(values_[c].In(place.arena), positions_, pitch_,
                              place.scratch + values_start_ + c * pitch_ / 2);
    }
  }

  const KernelSet kernels_;
  const int heads_;
  const int positions_;
  const int32_t score_shift_;
  const std::vector<int32_t> out_planes_;
  const int tile_words_;
  const int pitch_;
  std::vector<PlacedOperand> operands_;  // The queries' channels, then the keys'.
  std::vector<ChannelPlace> values_;
  // In the scratch memory, which starts with the operands.
  int64_t values_start_ = 0;
  int64_t scores_start_ = 0;
  int64_t codes_start_ = 0;
};

}  // namespace

std::unique_ptr<Step> MakeAttentionStep(const StepInputs& inputs) {
  return std::make_unique<AttentionStep>(inputs);
}

}  // namespace yolo::device::cpu
