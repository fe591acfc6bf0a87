// A convolution is computed over the output's pixels in one flat run, across the ends of rows, so
// that a 13x13 map wastes 4% of the lanes instead of 19%. For that, a band of the input is first
// copied once per kernel column, shifted and padded, with rows as long as the output's. Each tap is
// then a fixed offset into one copy. A 1x1 convolution or a sum reads its input where it lies,
// unless it is to be packed into bytes.
#include <utility>

#include "device/cpu/steps/byte_weights.h"
#include "device/cpu/steps/constants.h"
#include "device/cpu/steps/product_weights.h"
#include "device/cpu/steps/step.h"

namespace yolo::device::cpu {
namespace {

// A band is read again for every block, and the weights again for every band. While the weights are
// small the band is sized for the first-level cache, and otherwise for the second.
constexpr int64_t kSmallWeightBytes = 256 << 10;
constexpr int64_t kSmallBandBytes = 32 << 10;
constexpr int64_t kLargeBandBytes = 400 << 10;
// Rows per row that neighbouring bands both copy.
constexpr int kRowsPerHalo = 4;

// Whether each thread had better make the planes that it will read in the next layer. For that it
// reads all of the input, so this must be the less to fetch.
bool FeedsWholePlanes(const StepInputs& inputs) {
  const model::Network& network = inputs.plan.network;
  const model::Shape& shape = inputs.layer().shape;
  return inputs.threads > 1 && KeepsPlanesWhole(shape) &&
         shape.size() >= inputs.threads * inputs.in_shape().size() &&
         std::ranges::any_of(network.layers, [&](const model::Layer& reader) {
           return network.IsDepthwise(reader) && reader.inputs[0] == inputs.index;
         });
}

class ProductStep final : public PatchStep {
 public:
  explicit ProductStep(const StepInputs& inputs)
      : kernels_(inputs.kernels),
        layer_(inputs.layer()),
        in_shape_(inputs.in_shape()),
        in_planes_(inputs.in().planes),
        out_(inputs.out()),
        paddings_(ZeroPointWords(inputs)),
        requantizer_(inputs, Lanes::kByChannel),
        weights_(inputs),
        bytes_(ByteWeights::Make(inputs, weights_)),
        copied_planes_(DivideUp(std::ssize(in_planes_), bytes_ ? 2 : 1)),
        period_(layer_.pooled ? 2 : layer_.window.stride),
        extent_(layer_.window.size + (layer_.pooled ? 1 : 0)),
        vectors_(DivideUp(layer_.shape.pixels(), kernels_.vector_words)) {
    planes_ = static_cast<int>(out_.planes.size());
    strip_pixels_ = kernels_.tile_vectors * kernels_.vector_words;
    strips_ = DivideUp(vectors_, kernels_.tile_vectors);
    Divide(inputs);
    bytes_ ? PlaceBytes() : PlaceHalves(inputs);
    offsets_.resize(offsets_.size() + kPrefetchSteps);
  }

  void Run(int task, const Workplace& place) const override {
    Multiply(Share(strips_, shared_bands_, task / shares_),
             Share(static_cast<int>(weights_.blocks.size()), shares_, task % shares_), place);
  }

  void RunPatch(Range tiles, Range planes, const Workplace& place) const override {
    const auto block_after = [&](int plane) {
      return static_cast<int>(
          std::ranges::upper_bound(weights_.blocks, plane, {}, &Block::first_plane) -
          weights_.blocks.begin());
    };
    Multiply(tiles, {block_after(planes.begin) - 1, block_after(planes.end - 1)}, place);
  }

 private:
  void Multiply(Range tiles, Range blocks, const Workplace& place) const {
    const int first_vector = tiles.begin * kernels_.tile_vectors;
    const int vectors = std::min(tiles.size() * kernels_.tile_vectors, vectors_ - first_vector);
    const int first = first_vector * kernels_.vector_words;

    Product product{.input = place.arena + first,
                    .steps = weights_.steps,
                    .run_ends = weights_.run_ends.data(),
                    .pooled = layer_.pooled,
                    .scattered = scratch_words_ * kWordBytes > 2 * kSmallBandBytes,
                    .vectors = vectors,
                    .layer = requantizer_.layer(),
                    .out_plane_words = out_.plane_words};
    if (copies_input()) {
      const int64_t copy = int64_t{tiles.begin} * strips_ + tiles.end;
      if (std::exchange(place.scratch_holds, copy) != copy) {
        CopyBand(first, std::min(first + vectors * kernels_.vector_words, layer_.shape.pixels()),
                 place);
      }
      product.input = place.scratch + (flat() ? 0 : first % layer_.shape.width);
    }
    for (int b = blocks.begin; b < blocks.end; ++b) {
      const Block& block = weights_.blocks[b];
      product.planes = block.planes;
      product.constants = requantizer_.plane(block.first_plane);
      product.out = place.arena + out_.planes[block.first_plane] + first;
      if (bytes_) {
        product.steps = bytes_->steps;
        product.repairs = bytes_->blocks[b].repairs;
        product.offsets = &offsets_[first_offsets_[b]];
        product.weights = bytes_->blocks[b].words.data();
        kernels_.multiply_bytes(product);
      } else {
        product.offsets = &offsets_[weights_.sources.size() == 1 ? 0 : b * weights_.steps];
        product.weights = weights_.words.data() + block.first_plane * weights_.words_per_plane;
        kernels_.multiply(product);
      }
    }
  }

  // Each output pixel reads only the input pixel in its own place.
  bool flat() const { return extent_ == 1 && period_ == 1; }
  bool copies_input() const { return !flat() || bytes_; }
  int positions() const { return layer_.pooled ? 4 : 1; }
  // With a period of 2, even and odd rows go to separate copies.
  int row_phases() const { return std::min(period_, extent_); }
  int halo_rows() const { return (extent_ - 1) / period_; }
  int64_t CopyStart(int plane, int column, int phase) const {
    return ((int64_t{plane} * extent_ + column) * row_phases() + phase) * copy_words_;
  }

  // Cuts the pixels into bands, and where that leaves too few tasks, the blocks into shares.
  void Divide(const StepInputs& inputs) {
    const int width = layer_.shape.width;
    const int all_pixels = layer_.shape.pixels();
    const int64_t weight_words = planes_ * weights_.words_per_plane;
    const bool small = weight_words * kWordBytes <= kSmallWeightBytes;
    const int64_t bytes_per_pixel = int64_t{copied_planes_} * extent_ * row_phases() * kWordBytes;
    const int least_pixels = std::max(strip_pixels_, kRowsPerHalo * halo_rows() * width);
    const bool by_planes = FeedsWholePlanes(inputs);
    const int64_t band_bytes = small && !by_planes ? kSmallBandBytes : kLargeBandBytes;
    bands_ = DivideUp(all_pixels, std::max<int64_t>(band_bytes / bytes_per_pixel, least_pixels));

    constexpr int kOperationsToRequantize = 20;
    const int wanted = inputs.TasksFor(
        vectors_ * (weight_words * positions() + int64_t{kOperationsToRequantize} * planes_));
    shared_bands_ = bands_;
    if (small && !by_planes) {
      const int useful = std::min({wanted, inputs.threads, all_pixels / least_pixels});
      shared_bands_ = bands_ < inputs.threads ? std::max(bands_, useful)
                                              : std::min(inputs.Evenly(bands_), strips_);
    }
    shares_ = std::min(DivideUp(wanted, shared_bands_), static_cast<int>(weights_.blocks.size()));
    tasks_ = shared_bands_ * shares_;

    if (!copies_input()) return;
    const int pixels = DivideUp(strips_, bands_) * strip_pixels_;
    // A band can start and end within a row.
    const int rows = std::min(DivideUp(pixels, width) + 1, layer_.shape.height);
    copy_words_ = OddLines((flat() ? pixels : (rows + halo_rows()) * width) + kMaxVectorWords);
    scratch_words_ = CopyStart(copied_planes_, 0, 0);
  }

  int32_t OffsetInCopy(int plane, int tap, int pool_position) const {
    const int row = tap / layer_.window.size + pool_position / 2;
    const int column = tap % layer_.window.size + pool_position % 2;
    return static_cast<int32_t>(CopyStart(plane, column, row % period_) +
                                row / period_ * layer_.shape.width);
  }

  void PlaceHalves(const StepInputs& inputs) {
    for (const std::vector<SourcePlane>& sources : weights_.sources) {
      for (int position = 0; position < positions(); ++position) {
        for (const auto& [input, plane] : sources) {
          for (int tap = 0; tap < layer_.window.size * layer_.window.size; ++tap) {
            offsets_.push_back(flat() ? inputs.memory.tensors[layer_.inputs[input]].planes[plane]
                                      : OffsetInCopy(plane, tap, position));
          }
        }
      }
    }
  }

  void PlaceBytes() {
    weights_.words = {};
    const int taps = layer_.window.size * layer_.window.size;
    for (const ByteWeights::Block& block : bytes_->blocks) {
      first_offsets_.push_back(offsets_.size());
      for (int position = 0; position < positions(); ++position) {
        for (const int source : block.sources)
          offsets_.push_back(OffsetInCopy(source / taps, source % taps, position));
      }
    }
  }

  // Copies what the output pixels from `begin` to before `end` read.
  void CopyBand(int begin, int end, const Workplace& place) const {
    const int first_row = begin / layer_.shape.width;
    Crop crop{.plane_width = in_shape_.width,
              .plane_height = in_shape_.height,
              .step = period_,
              .width = layer_.shape.width,
              .height = DivideUp(end, layer_.shape.width) - first_row + halo_rows()};
    int top = first_row * period_ - layer_.window.pad_before;
    int left = -layer_.window.pad_before;
    if (flat()) {
      crop = {.plane_width = end, .plane_height = 1, .step = 1, .width = end - begin, .height = 1};
      top = 0;
      left = begin;
    }
    for (int plane = 0; plane < copied_planes_; ++plane) {
      const int first = bytes_ ? 2 * plane : plane;
      const int second = std::min(first + 1, static_cast<int>(in_planes_.size()) - 1);
      crop.plane = place.arena + in_planes_[first];
      crop.second = place.arena + in_planes_[second];
      crop.padding = paddings_[first] | (bytes_ ? paddings_[second] << 8 : 0);
      for (int phase = 0; phase < row_phases(); ++phase) {
        crop.top = top + phase;
        for (int column = 0; column < extent_; ++column) {
          crop.left = left + column;
          crop.out = place.scratch + CopyStart(plane, column, phase);
          (bytes_ ? kernels_.crop_bytes : kernels_.crop)(crop);
        }
      }
    }
  }

  const KernelSet kernels_;
  const model::Layer layer_;
  const model::Shape in_shape_;
  const std::vector<int32_t> in_planes_;
  const PlacedTensor out_;
  const std::vector<Word> paddings_;
  const PackedRequantizer requantizer_;
  ProductWeights weights_;
  const std::optional<ByteWeights> bytes_;  // If so, these take the place of its words.
  const int copied_planes_;
  const int period_;  // Input pixels from one output pixel to the next.
  const int extent_;  // The side of the input square that one output pixel depends on.
  const int vectors_;
  int shares_ = 0;
  int copy_words_ = 0;
  std::vector<int32_t> offsets_;
  std::vector<size_t> first_offsets_;  // For each block of bytes.
};

}  // namespace

std::unique_ptr<PatchStep> MakeProductStep(const StepInputs& inputs) {
  return std::make_unique<ProductStep>(inputs);
}

}  // namespace yolo::device::cpu
