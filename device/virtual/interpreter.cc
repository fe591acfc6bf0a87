#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "device/virtual/virtual_core.h"
#include "image/vectorized.h"
#include "kernels/arithmetic.h"
#include "kernels/core/weight_row.h"

namespace yolo::device {
namespace {

using core::Outcome;
using Sums = std::array<int64_t, core::kPlaneChannels>;
// As the array takes it: int8 codes have 128 taken off.
using Word = std::array<int16_t, 16>;

// One tap's steps. Input i is words[(first + i * pitch) & mask].
YOLO_VECTORIZED void Accumulate(const Word* words, int64_t first, int64_t pitch, int64_t mask,
                                const core::WeightRow* rows, int64_t inputs, int channels,
                                Sums& sums) {
  using Lanes = uint32_t __attribute__((vector_size(32)));
  using Halves = int16_t __attribute__((vector_size(16), aligned(2), may_alias));
  for (int64_t i = 0; i < inputs; ++i) {
    const Word& word = words[(first + i * pitch) & mask];
    Lanes step[2] = {};
    for (int c = 0; c < channels; ++c) {
      const auto* weights = reinterpret_cast<const Halves*>(rows[i][c].data());
      step[0] += __builtin_convertvector(weights[0], Lanes) * static_cast<uint32_t>(word[c]);
      step[1] += __builtin_convertvector(weights[1], Lanes) * static_cast<uint32_t>(word[c]);
    }
    const auto products = std::bit_cast<std::array<int32_t, core::kPlaneChannels>>(step);
    for (int out = 0; out < core::kPlaneChannels; ++out) sums[out] += products[out];
  }
}

class Interpreter final : public VirtualCore {
 public:
  explicit Interpreter(const core::CoreShape& shape)
      : shape_(shape),
        activations_(shape.activation_words()),
        weights_(kWeightRowsReached),
        lanes_(shape.lanes) {}

  CardMemory& memory() override { return memory_; }

  absl::StatusOr<CoreRun> Run(const CoreArguments& arguments) override {
    arguments_ = arguments;
    begun_ = false;
    steps_ = 0;
    reports_ = 0;
    std::ranges::fill(lanes_, Lane{});
    Outcome outcome = Outcome::kRunning;
    for (int i = core::kCodeArgument; i <= core::kWeightsHighArgument; ++i) {
      if (arguments[i] % core::kBufferAlignment != 0) outcome = Outcome::kBadArgument;
    }
    for (uint64_t i = 0; i < arguments[core::kInstructionsArgument] && outcome == Outcome::kRunning;
         ++i) {
      const int words = core::kInstructionBytes / shape_.word_bytes;
      const uint8_t* bytes = Find(core::kCodeArgument,
                                  (arguments[core::kFirstInstructionArgument] + i) * words, words);
      outcome = bytes == nullptr ? Outcome::kBusError : Execute(bytes);
    }
    if (outcome == Outcome::kRunning) outcome = Outcome::kDone;
    if (arguments[core::kReportsArgument] % core::kBufferAlignment != 0) return CoreRun{outcome, 0};
    return CoreRun{Report(0, outcome) == Outcome::kRunning ? outcome : Outcome::kBusError, steps_};
  }

 private:
  // A bad Compute can start at any row and run on for as many again.
  static constexpr int kWeightRowMask = 4095;
  static constexpr int kWeightRowsReached = 2 * (kWeightRowMask + 1);

  struct Lane {
    Sums sums{};
    Sums best{};
    bool has_best = false;
  };

  uint64_t AddressOf(core::ArgumentIndex buffer, uint64_t word) const {
    return arguments_[buffer] + word * shape_.word_bytes;
  }

  uint8_t* Find(core::ArgumentIndex buffer, uint64_t word, uint64_t words) const {
    return memory_.Find(AddressOf(buffer, word), words * shape_.word_bytes);
  }

  int channels() const { return shape_.WordChannels(wide_); }

  Word Unpack(const uint8_t* bytes) const {
    Word word{};
    if (wide_) std::memcpy(word.data(), bytes, shape_.word_bytes);
    for (int i = 0; i < shape_.word_bytes && !wide_; ++i)
      word[i] = static_cast<int16_t>(bytes[i] - 128);
    return word;
  }

  // These return kRunning to go on.
  Outcome Execute(const uint8_t* bytes) {
    const auto begin = core::Decode<core::Begin>(bytes);
    if (std::exchange(begun_, true) == (begin.opcode == core::kBegin))
      return Outcome::kBadInstruction;
    switch (begin.opcode) {
      case core::kBegin:
        wide_ = begin.wide != 0;
        limits_ = LimitsOf(wide_ ? Precision::kInt16 : Precision::kInt8);
        limits_.min_code = static_cast<int32_t>(begin.min_code);
        limits_.max_code = static_cast<int32_t>(std::max(begin.min_code, begin.max_code));
        return begin.identity == shape_.identity() ? Outcome::kRunning : Outcome::kWrongCore;
      case core::kGather:
        return Gather(core::Decode<core::Gather>(bytes));
      case core::kFill:
        return Fill(core::Decode<core::Fill>(bytes));
      case core::kCompute:
        return Compute(core::Decode<core::Compute>(bytes));
      default:
        return Outcome::kBadInstruction;
    }
  }

  Outcome Gather(const core::Gather& it) {
    if (std::min({it.rows, it.row_words, it.words, it.phases}) == 0)
      return Outcome::kBadInstruction;
    for (int64_t y = 0; y < it.rows; ++y) {
      const uint8_t* row =
          Find(core::kTensorsArgument, it.address + y * it.row_stride, it.row_words);
      if (row == nullptr) return Outcome::kBusError;
      memory_.on_load(AddressOf(core::kTensorsArgument, it.address + y * it.row_stride),
                      it.row_words);
      for (int64_t i = 0; i < it.row_words; ++i) {
        const int64_t x = i / it.words;
        const int64_t at = it.at + y * it.row_pitch + x / it.phases * it.column_pitch +
                           x % it.phases * it.phase_pitch + i % it.words * it.word_pitch;
        activations_[at & (shape_.activation_words() - 1)] = Unpack(row + i * shape_.word_bytes);
      }
    }
    return Outcome::kRunning;
  }

  Outcome Fill(const core::Fill& it) {
    if (it.rows == 0 || it.target > core::kCurve) return Outcome::kBadInstruction;
    const int words = std::max(core::WordsInRow(it.target) / 2, 1);
    const int bytes = words * shape_.word_bytes;
    const uint8_t* low = Find(core::kWeightsLowArgument, it.address, it.rows * words);
    const uint8_t* high =
        words == 1 ? low : Find(core::kWeightsHighArgument, it.address, it.rows * words);
    if (low == nullptr || high == nullptr) return Outcome::kBusError;
    for (int64_t i = 0; i < it.rows; ++i) {
      uint8_t row[core::kRowWords * 16];
      std::copy_n(high + i * bytes, bytes, std::copy_n(low + i * bytes, bytes, row));
      const int64_t at = (it.at + i) % shape_.RowsOf(static_cast<core::Target>(it.target));
      if (it.target == core::kWeights) weights_[at] = UnpackWeights(row, shape_, wide_);
      if (it.target == core::kTaps) taps_[at] = core::Decode<core::Tap>(row);
      if (it.target == core::kPads) pads_[at] = Unpack(row);
      if (it.target == core::kCurve) segments_[at] = core::Decode<core::CurveSegment>(row);
      for (int c = 0; c < channels() && it.target == core::kChannels; ++c) {
        channels_[at][c] = core::Decode<core::Channel>(row + c * core::kChannelBytes);
      }
    }
    return Outcome::kRunning;
  }

  Outcome Compute(const core::Compute& it) {
    if (std::min({it.inputs, it.taps, it.pitch, it.pixels, it.words}) == 0 ||
        it.words * channels() > core::kPlaneChannels ||
        (it.partial != 0 && it.pixels > shape_.lanes)) {
      return Outcome::kBadInstruction;
    }
    steps_ += (it.pixels + shape_.lanes - 1) / shape_.lanes * it.taps * it.inputs;
    Curve curve{static_cast<int32_t>(it.segment_bits)};
    for (int i = 0; i < limits_.curve_segments && it.curved != 0; ++i) {
      const core::CurveSegment& segment = segments_[it.curve_page * core::kCurvePageRows | i];
      curve.segments.push_back(
          {static_cast<int16_t>(segment.slope), static_cast<int16_t>(segment.intercept)});
    }
    int64_t address = it.address;
    for (int64_t pixel = 0; pixel < it.pixels; ++pixel) {
      const int64_t x = (it.x + pixel) % it.pitch;
      if (x >= it.width && pixel + 1 < it.pixels) continue;
      Lane& lane = lanes_[pixel % shape_.lanes];
      Sum(it, it.at + pixel, x, it.y + (it.x + pixel) / it.pitch, lane);
      if (it.partial != 0) continue;
      if (std::cmp_greater(address + it.words, arguments_[core::kTensorWordsArgument]))
        return Outcome::kOutOfRange;
      uint8_t* out =
          Find(core::kTensorsArgument, std::exchange(address, address + it.words), it.words);
      if (out == nullptr) return Outcome::kBusError;
      Store(it, curve, std::exchange(lane, {}).best, out);
    }
    if (it.partial != 0) return Outcome::kRunning;
    memory_.on_store(AddressOf(core::kTensorsArgument, it.address), address - it.address);
    return it.reports != 0 ? Report(++reports_, Outcome::kRunning) : Outcome::kRunning;
  }

  void Sum(const core::Compute& it, int64_t at, int64_t x, int64_t y, Lane& lane) const {
    int64_t row = it.weight_row;
    for (int64_t i = 0; i < it.taps; ++i) {
      const core::Tap& tap = taps_[(it.tap_row + i) % core::kTapRows];
      const core::WeightRow* rows = &weights_[row & kWeightRowMask];
      if (x < tap.left || x >= tap.right || y < tap.top || y >= tap.bottom) {
        Accumulate(pads_.data(), it.pad_row, 1, core::kPadRows - 1, rows, it.inputs, channels(),
                   lane.sums);
      } else {
        Accumulate(activations_.data(), at + tap.offset, it.input_pitch,
                   shape_.activation_words() - 1, rows, it.inputs, channels(), lane.sums);
      }
      row = tap.rewinds != 0 ? it.weight_row : row + it.inputs;
      const bool emits = it.partial == 0 && i + 1 == it.taps;
      if (!emits && (tap.ends_sum == 0 || it.mid_tap != 0)) continue;
      for (int out = 0; out < core::kPlaneChannels; ++out) {
        if (!lane.has_best || lane.sums[out] > lane.best[out]) lane.best[out] = lane.sums[out];
      }
      lane = {.best = lane.best, .has_best = true};
    }
  }

  void Store(const core::Compute& it, const Curve& curve, const Sums& sums, uint8_t* out) const {
    const auto narrow = [](int64_t field) { return static_cast<int32_t>(field); };
    for (int word = 0; word < it.words; ++word) {
      for (int c = 0; c < channels(); ++c) {
        const core::Channel& channel = channels_[(it.channel_row + word) % core::kChannelRows][c];
        const int32_t code =
            Requantize(sums[word * channels() + c],
                       {channel.bias, narrow(channel.shift), narrow(channel.multiplier),
                        narrow(channel.negative_multiplier), narrow(channel.curve_gain)},
                       curve, narrow(channel.zero_point), limits_);
        *out++ = static_cast<uint8_t>(code);
        if (wide_) *out++ = static_cast<uint8_t>(code >> 8);
      }
    }
  }

  Outcome Report(int index, Outcome outcome) const {
    if (index >= core::kReports) return Outcome::kOutOfRange;
    const int words = core::kReportBytes / shape_.word_bytes;
    uint8_t* bytes = Find(core::kReportsArgument, index * words, words);
    if (bytes == nullptr) return Outcome::kBusError;
    Encode(core::Report{shape_.identity(), static_cast<int>(outcome), steps_, steps_}, bytes);
    return Outcome::kRunning;
  }

  const core::CoreShape shape_;
  CardMemory memory_;
  CoreArguments arguments_{};
  bool begun_ = false;
  bool wide_ = false;
  Limits limits_{};
  int64_t steps_ = 0;
  int reports_ = 0;

  std::vector<Word> activations_;
  std::vector<core::WeightRow> weights_;
  std::array<std::array<core::Channel, 16>, core::kChannelRows> channels_{};
  std::array<core::Tap, core::kTapRows> taps_{};
  std::array<Word, core::kPadRows> pads_{};
  std::array<core::CurveSegment, core::kCurveRows> segments_{};
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<VirtualCore> MakeInterpreter(const core::CoreShape& shape) {
  return std::make_unique<Interpreter>(shape);
}

}  // namespace yolo::device
