// What the core reads from and writes to card memory. The SystemVerilog types are generated from
// these. docs/accelerator.md explains the machine.
//
// Addresses count words of CoreShape::word_bytes from the start of a kernel argument's buffer.
#ifndef YOLO_KERNELS_CORE_INSTRUCTIONS_H_
#define YOLO_KERNELS_CORE_INSTRUCTIONS_H_

#include "kernels/core/record.h"

namespace yolo::core {

// Changes with anything in this folder that a compiled program depends on.
constexpr int kCoreVersion = 1;

constexpr int kInstructionBytes = 32;
constexpr int kReportBytes = 32;
constexpr int kReports = 4097;  // The report buffer holds the run's, and then one for each layer.

constexpr int kPlaneChannels = 16;  // Also the outputs that the array makes at once.
constexpr int kRowWords = 16;       // In a row of weights or of channels.
constexpr int kChannelBytes = 16;

constexpr int kMaxInputs = (1 << 12) - 1;  // Of a Compute.
constexpr int kMaxCoordinate = (1 << 14) - 1;

// The depths of the small tables.
constexpr int kChannelRows = 64;
constexpr int kTapRows = 1024;
constexpr int kPadRows = 1024;
constexpr int kCurveRows = 1024;
constexpr int kCurvePageRows = 64;

#define YOLO_OPCODES(X) X(None) X(Begin) X(Gather) X(Fill) X(Compute)
#define YOLO_TARGETS(X) X(Weights) X(Channels) X(Taps) X(Pads) X(Curve)
// How a run ended. The host writes kRunning beforehand, so it shows if no report arrived.
#define YOLO_OUTCOMES(X) \
  X(Running)             \
  X(Done)                \
  X(BadArgument) X(WrongCore) X(BadInstruction) X(OutOfRange) X(BusError) X(Stalled) X(BusSilent)

#define YOLO_ENUMERATOR(name) k##name,
enum Opcode { YOLO_OPCODES(YOLO_ENUMERATOR) };
enum Target { YOLO_TARGETS(YOLO_ENUMERATOR) };
enum class Outcome { YOLO_OUTCOMES(YOLO_ENUMERATOR) };

// Takes any number, as a faulty card may report one.
constexpr const char* OutcomeName(int64_t outcome) {
#define YOLO_NAME(name) #name,
  constexpr const char* kNames[] = {YOLO_OUTCOMES(YOLO_NAME)};
  return outcome >= 0 && outcome <= static_cast<int>(Outcome::kBusSilent) ? kNames[outcome]
                                                                          : "Unknown";
}

// clang-format off

// Which core this is. A program runs only on the one that it was compiled for.
#define YOLO_IDENTITY_FIELDS(U, S) \
  U(version, 8) \
  U(lanes, 6) \
  U(word_bytes, 6) \
  U(activation_bits, 5) \
  U(weight_pages, 7)    /* Of 256 rows. */
YOLO_RECORD(Identity, YOLO_IDENTITY_FIELDS);

// The first instruction of a run, and only that.
#define YOLO_BEGIN_FIELDS(U, S) \
  U(opcode, 3) \
  U(identity, 32) \
  U(wide, 1)            /* Codes are 16 bits, not 8. */ \
  S(min_code, 16) \
  S(max_code, 16)
YOLO_RECORD(Begin, YOLO_BEGIN_FIELDS);

// Copies rows of a plane from the tensors to the activation buffer. Word w of pixel x of row y goes to
//   at + y * row_pitch + x / phases * column_pitch + x % phases * phase_pitch + w * word_pitch
#define YOLO_GATHER_FIELDS(U, S) \
  U(opcode, 3) \
  U(wait_read, 22)      /* Computes that must have read their operands, */ \
  U(wait_stored, 22)    /* and those whose results must be in memory. */ \
  U(address, 28) \
  U(rows, 14) \
  U(row_words, 19) \
  U(row_stride, 28)     /* From one row to the next, in memory. */ \
  U(words, 3)           /* In a pixel. */ \
  U(phases, 8) \
  U(at, 16) \
  U(row_pitch, 16) \
  U(column_pitch, 16) \
  U(phase_pitch, 16) \
  U(word_pitch, 16)
YOLO_RECORD(Gather, YOLO_GATHER_FIELDS);

// Copies constants to rows of a table. The halves of rows of weights and of channels lie at the same
// address in the two weights buffers. Other rows are one word, in the first.
#define YOLO_FILL_FIELDS(U, S) \
  U(opcode, 3) \
  U(wait_read, 22)      /* Computes that must have read their operands, */ \
  U(wait_stored, 22)    /* and those whose results must be in memory. */ \
  U(address, 28) \
  U(target, 3) \
  U(rows, 13) \
  U(at, 12)
YOLO_RECORD(Fill, YOLO_FILL_FIELDS);

// Makes a run of pixels of one plane. For each pixel, it goes through the taps, and for each tap through
// the inputs. Each such step multiplies one word of activations by the next row of weights. The pixel's
// result is the largest of its sums, requantised.
#define YOLO_COMPUTE_FIELDS(U, S) \
  U(opcode, 3) \
  U(wait_gathered, 22)  /* Gathers that must be complete, */ \
  U(wait_filled, 22)    /* and Fills. */ \
  U(at, 16)             /* The first pixel's first input. Later pixels follow it word by word. */ \
  U(inputs, 12) \
  U(input_pitch, 16) \
  U(tap_row, 10) \
  U(taps, 11) \
  U(pad_row, 10)        /* Of the first input. */ \
  U(weight_row, 12) \
  U(x, 14)              /* The first pixel, in a grid that is `pitch` wide. */ \
  U(y, 14) \
  U(pitch, 14) \
  U(pixels, 17) \
  U(width, 14)          /* Pixels to the right of this are not stored, except the last. */ \
  U(partial, 1)         /* Stores nothing; the next Compute goes on with its sums. One group only. */ \
  U(mid_tap, 1)         /* That one has more inputs for the same tap, which so ends no sum yet. */ \
  U(words, 3)           /* To store for each pixel. Each has a row of channels. */ \
  U(channel_row, 6) \
  U(curved, 1) \
  U(curve_page, 4) \
  U(segment_bits, 4) \
  U(address, 28) \
  U(reports, 1)         /* Writes the next Report. */
YOLO_RECORD(Compute, YOLO_COMPUTE_FIELDS);

// A pixel outside the four bounds takes the input's row of pads instead of the activations.
#define YOLO_TAP_FIELDS(U, S) \
  S(offset, 17) \
  U(left, 5) \
  U(right, 14) \
  U(top, 5) \
  U(bottom, 14) \
  U(ends_sum, 1)        /* As does the last tap of a Compute that stores. */ \
  U(rewinds, 1)         /* The next tap starts from `weight_row` again. */
YOLO_RECORD(Tap, YOLO_TAP_FIELDS);

// A Requantizer. In int8 the array takes 128 off each code, which the bias makes up for.
#define YOLO_CHANNEL_FIELDS(U, S) \
  S(bias, 46) \
  U(shift, 5) \
  U(multiplier, 15) \
  U(negative_multiplier, 15) \
  U(curve_gain, 15) \
  S(zero_point, 16)
YOLO_RECORD(Channel, YOLO_CHANNEL_FIELDS);

// A row of the curve table.
#define YOLO_CURVE_SEGMENT_FIELDS(U, S) \
  S(slope, 16) \
  S(intercept, 16)
YOLO_RECORD(CurveSegment, YOLO_CURVE_SEGMENT_FIELDS);

// Counts of cycles since the run began.
#define YOLO_REPORT_FIELDS(U, S) \
  U(identity, 32) \
  U(outcome, 32) \
  U(cycles, 32) \
  U(busy, 32)           /* The array took a step. */ \
  U(input_stall, 32)    /* It waited for activations, */ \
  U(weight_stall, 32)   /* for constants, */ \
  U(output_stall, 32)   /* or for its results to leave. */
YOLO_RECORD(Report, YOLO_REPORT_FIELDS);

// clang-format on

// The counts from one report to a later one. They wrap at 32 bits.
constexpr Report Between(const Report& a, const Report& b) {
  const auto since = [](int64_t from, int64_t to) { return (to - from) & UINT32_MAX; };
  return {b.identity,
          b.outcome,
          since(a.cycles, b.cycles),
          since(a.busy, b.busy),
          since(a.input_stall, b.input_stall),
          since(a.weight_stall, b.weight_stall),
          since(a.output_stall, b.output_stall)};
}

static_assert(kBytesOf<Gather> <= kInstructionBytes && kBytesOf<Compute> <= kInstructionBytes);
static_assert(kBytesOf<Tap> <= 8 && kBytesOf<Channel> <= kChannelBytes &&
              kBytesOf<Report> <= kReportBytes);

}  // namespace yolo::core

#endif  // YOLO_KERNELS_CORE_INSTRUCTIONS_H_
