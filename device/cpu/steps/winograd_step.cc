// The output is cut into squares, numbered along their rows, and those into bands. A band's input
// is transformed once, and then multiplied by each block of channels in turn.
//
// A 5x5 or 6x6 convolution with stride 2 is a 3x3 one over four "phases" of each input plane: its
// even and odd rows and columns.
#include <numeric>
#include <utility>

#include "device/cpu/simd/winograd_form.h"
#include "device/cpu/steps/constants.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

// With fewer, the transforms cost more than they save.
constexpr int kLeastChannels = 16;
constexpr int kBandTiles = 4;
// Beyond this, filters are transformed anew for each band, which is quicker than fetching them.
constexpr int64_t kKeptWeightBytes = 2 << 20;

constexpr int kPlaneTerms = 2 * 9;

int PhasedPlanes(const StepInputs& inputs) {
  const int stride = inputs.layer().window.stride;
  return static_cast<int>(inputs.in().planes.size()) * stride * stride;
}

// [output][input plane][phase][channel of the plane][tap]
std::vector<int16_t> PhasedFilters(const StepInputs& inputs) {
  const auto [size, stride, pad_before, pad_after] = inputs.layer().window;
  const int64_t terms = PhasedPlanes(inputs) * kPlaneTerms;
  std::vector<int> places;
  for (int in = 0; in < inputs.in_shape().channels; ++in) {
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const int plane = (in / 2 * stride + y % stride) * stride + x % stride;
        places.push_back(plane * kPlaneTerms + in % 2 * 9 + y / stride * 3 + x / stride);
      }
    }
  }
  std::vector<int16_t> filters(inputs.layer().shape.channels * terms);
  const int16_t* weight = inputs.integers().weights.data();
  for (int64_t first = 0; first < std::ssize(filters); first += terms) {
    for (const int place : places) filters[first + place] = *weight++;
  }
  return filters;
}

// Cuts the input planes into the longest runs whose sums, on any image, leave `scale_bits` of 32
// to spare. Any one plane's do.
std::vector<int32_t> RunEnds(const StepInputs& inputs, std::span<const int16_t> filters,
                             int scale_bits) {
  const Limits limits = LimitsOf(inputs.plan.precision);
  const int planes = PhasedPlanes(inputs);
  const int terms = planes * kPlaneTerms;
  std::vector<int32_t> ends;
  for (int begin = 0; begin < planes; begin = ends.back()) {
    int end = planes;
    for (std::span rest = filters; !rest.empty(); rest = rest.subspan(terms)) {
      int64_t total = 0;
      int64_t magnitude = 0;
      for (int plane = begin; plane < end; ++plane) {
        for (const int weight : rest.subspan(plane * kPlaneTerms, kPlaneTerms)) {
          total += weight;
          magnitude += std::abs(weight);
        }
        const int64_t largest = limits.min_code < 0
                                    ? magnitude * -limits.min_code
                                    : (magnitude + std::abs(total)) / 2 * limits.max_code;
        if (largest >> (31 - scale_bits) != 0) end = plane;
      }
    }
    ends.push_back(end);
  }
  return ends;
}

template <int kOutputs>
class WinogradStep final : public Step {
 public:
  WinogradStep(const StepInputs& inputs, const WinogradKernels& winograd,
               std::span<const int16_t> filters)
      : kernels_(inputs.kernels),
        winograd_(winograd),
        run_ends_(RunEnds(inputs, filters, Form::kScaleBits)),
        layer_(inputs.layer()),
        in_shape_(inputs.in_shape()),
        in_planes_(inputs.in().planes),
        planes_in_(PhasedPlanes(inputs)),
        out_(inputs.out()),
        paddings_(ZeroPointWords(inputs)),
        requantizer_(inputs, Lanes::kByChannel),
        side_(kOutputs / (layer_.pooled ? 2 : 1)),
        across_(DivideUp(layer_.shape.width, side_)),
        count_(across_ * DivideUp(layer_.shape.height, side_)),
        tile_words_(kernels_.tile_vectors * kernels_.vector_words),
        tiles_(DivideUp(count_, tile_words_)),
        blocks_(DivideUp(std::ssize(out_.planes), kernels_.block_planes)),
        block_channels_(kernels_.block_planes * kernels_.word_channels),
        weight_pitch_(OddLines(int64_t{planes_in_} * block_channels_)),
        block_words_(kPositions * weight_pitch_),
        keeps_transformed_(blocks_ * block_words_ * kWordBytes <= kKeptWeightBytes),
        weights_(PackFilters(filters)) {
    if (keeps_transformed_) {
      WordBuffer transformed(blocks_ * block_words_);
      for (int block = 0; block < blocks_; ++block)
        winograd_.transform_filters(Taps(block), weight_pitch_,
                                    transformed.data() + block * block_words_);
      weights_ = std::move(transformed);
    }
    const int band_tiles =
        keeps_transformed_ ? std::clamp(tiles_ / inputs.threads, 1, kBandTiles) : kBandTiles;
    bands_ = DivideUp(tiles_, band_tiles);
    // Each share transforms its band again, so there are only enough to occupy the threads evenly.
    shares_ = bands_ >= 4 * inputs.threads
                  ? 1
                  : std::min(blocks_, inputs.threads / std::gcd(bands_, inputs.threads));
    tasks_ = bands_ * shares_;
    const int band_words = band_tiles * tile_words_;
    position_pitch_ = OddLines(int64_t{band_words} * planes_in_);
    sums_at_ = kPositions * position_pitch_;
    carried_at_ = sums_at_ + kPositions * band_words * block_channels_;
    weights_at_ = 2 * carried_at_ - sums_at_;
    padded_at_ = weights_at_ + block_words_;
    scratch_words_ = padded_at_ + kGuardWords +
                     int64_t{padded_width()} * ((DivideUp(band_words, across_) + 1) * kOutputs + 2);
    for (int band = 0; band < bands_; ++band) PlaceSquares(Share(tiles_, bands_, band));
  }

  void Run(int task, const Workplace& place) const override {
    const int band = task / shares_;
    const Share tiles(tiles_, bands_, band);
    const int first = tiles.begin * tile_words_;
    const int end = std::min(tiles.end * tile_words_, count_);
    if (std::exchange(place.scratch_holds, band) != band) TransformBand(first, end, place);

    const int planes = static_cast<int>(out_.planes.size());
    const Share blocks(blocks_, shares_, task % shares_);
    for (int block = blocks.begin; block < blocks.end; ++block) {
      const int plane = block * kernels_.block_planes;
      Word* const fresh = place.scratch + weights_at_;
      if (!keeps_transformed_) winograd_.transform_filters(Taps(block), weight_pitch_, fresh);
      winograd_.convolve(
          {.input = place.scratch,
           .position_pitch = position_pitch_,
           .weights = keeps_transformed_ ? weights_.data() + block * block_words_ : fresh,
           .weight_pitch = weight_pitch_,
           .upcoming = keeps_transformed_ ? nullptr : Taps((block + 1) % blocks_),
           .planes_in = planes_in_,
           .run_ends = run_ends_.data(),
           .planes_out = std::min(kernels_.block_planes, planes - plane),
           .vectors = DivideUp(end - first, kernels_.vector_words),
           .pooled = layer_.pooled,
           .constants = requantizer_.plane(plane),
           .layer = requantizer_.layer(),
           .sums = place.scratch + sums_at_,
           .carried = place.scratch + carried_at_,
           .squares = &squares_[first],
           .out = place.arena + out_.planes[plane],
           .out_width = layer_.shape.width,
           .out_plane_words = out_.plane_words});
    }
  }

 private:
  using Form = WinogradForm<kOutputs>;
  static constexpr int kInputs = kOutputs + 2;
  static constexpr int64_t kPositions = kInputs * kInputs;

  int padded_width() const { return across_ * kOutputs + 2; }

  const Word* Taps(int64_t block) const { return weights_.data() + block * 9 * weight_pitch_; }

  // [block][tap][input plane][channel of the block]
  WordBuffer PackFilters(std::span<const int16_t> filters) const {
    const int64_t words = int64_t{blocks_} * 9 * weight_pitch_;
    WordBuffer packed(words);
    std::fill_n(packed.data(), words, 0);
    const int16_t* weight = filters.data();
    for (int out = 0; out < layer_.shape.channels; ++out) {
      Word* const first =
          packed.data() + out / block_channels_ * (words / blocks_) + out % block_channels_;
      for (int in = 0; in < 2 * planes_in_; ++in) {
        for (int tap = 0; tap < 9; ++tap)
          first[tap * weight_pitch_ + in / 2 * block_channels_] |= InSlot(*weight++, in % 2, 2);
      }
    }
    return packed;
  }

  // Lanes past the last square read the band's first, and write nothing.
  void PlaceSquares(const Share& tiles) {
    const int first = tiles.begin * tile_words_;
    for (int i = first; i < tiles.end * tile_words_; ++i) {
      const int x = i % across_;
      const int y = i / across_;
      const auto inside = [&](int at, int length) {
        return static_cast<int16_t>(std::clamp(length - at * side_, 0, side_));
      };
      corners_.push_back(i < count_ ? ((y - first / across_) * padded_width() + x) * kOutputs : 0);
      squares_.push_back({i < count_ ? (y * layer_.shape.width + x) * side_ : 0,
                          inside(y, layer_.shape.height), inside(x, layer_.shape.width)});
    }
  }

  void TransformBand(int first, int end, const Workplace& place) const {
    const int top = first / across_;
    const int64_t tile_pitch = int64_t{planes_in_} * tile_words_;
    Word* const padded = place.scratch + padded_at_;
    const int stride = layer_.window.stride;
    for (int plane = 0; plane < planes_in_; ++plane) {
      const int source = plane / stride / stride;
      kernels_.crop(
          {.plane = place.arena + in_planes_[source],
           .plane_width = in_shape_.width,
           .plane_height = in_shape_.height,
           .padding = paddings_[source],
           .top = top * kOutputs * stride + plane / stride % stride - layer_.window.pad_before,
           .left = plane % stride - layer_.window.pad_before,
           .step = stride,
           .width = padded_width(),
           .height = (DivideUp(end, across_) - top) * kOutputs + 2,
           .out = padded});
      winograd_.transform({.padded = padded,
                           .padded_width = padded_width(),
                           .corners = &corners_[first],
                           .vectors = DivideUp(end - first, kernels_.vector_words),
                           .out = place.scratch + plane * tile_words_,
                           .tile_pitch = tile_pitch,
                           .position_pitch = position_pitch_});
    }
  }

  const KernelSet kernels_;
  const WinogradKernels winograd_;
  const std::vector<int32_t> run_ends_;
  const model::Layer layer_;
  const model::Shape in_shape_;
  const std::vector<int32_t> in_planes_;
  const int planes_in_;  // Counting each phase.
  const PlacedTensor out_;
  const std::vector<Word> paddings_;
  const PackedRequantizer requantizer_;
  const int side_;    // Of a square, in the layer's own output.
  const int across_;  // Squares in a row.
  const int count_;   // Squares in all.
  const int tile_words_;
  const int tiles_;
  const int blocks_;
  const int block_channels_;
  const int weight_pitch_;
  const int64_t block_words_;
  const bool keeps_transformed_;
  WordBuffer weights_;
  std::vector<int32_t> corners_;
  std::vector<OutputSquare> squares_;
  int bands_ = 0;
  int shares_ = 0;
  int64_t position_pitch_ = 0;
  int64_t sums_at_ = 0;  // In the scratch, after the transformed band.
  int64_t carried_at_ = 0;
  int64_t weights_at_ = 0;
  int64_t padded_at_ = 0;
};

}  // namespace

std::unique_ptr<Step> MakeWinogradStep(const StepInputs& inputs) {
  const model::Layer& layer = inputs.layer();
  if (inputs.kernels.winograd2.convolve == nullptr || layer.op != model::Op::kConv ||
      DivideUp(layer.window.size, layer.window.stride) != 3 || layer.groups != 1 ||
      inputs.plan.precision == Precision::kInt16 || 2 * PhasedPlanes(inputs) < kLeastChannels ||
      layer.shape.channels < kLeastChannels) {
    return nullptr;
  }
  // Vectors of products for each pair of an input plane and an output channel.
  const auto products = [&](int outputs) {
    const int scale = layer.pooled ? 2 : 1;
    const int squares = DivideUp(scale * layer.shape.width, outputs) *
                        DivideUp(scale * layer.shape.height, outputs);
    return DivideUp(squares, inputs.kernels.vector_words) * (outputs + 2) * (outputs + 2);
  };
  if (inputs.plan.precision == Precision::kInt8 && products(4) < products(2))
    return std::make_unique<WinogradStep<4>>(inputs, inputs.kernels.winograd4,
                                             PhasedFilters(inputs));
  if (products(2) < products(1))
    return std::make_unique<WinogradStep<2>>(inputs, inputs.kernels.winograd2,
                                             PhasedFilters(inputs));
  return nullptr;
}

}  // namespace yolo::device::cpu
