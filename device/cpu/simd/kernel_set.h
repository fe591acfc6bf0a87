// The boundary between the engine and its vector code.
//
// A tensor is a list of planes. A plane holds one 32-bit word per pixel, rows without gaps, and a
// word holds that pixel's codes in a few neighbouring channels: four bytes where the processor can
// multiply bytes exactly, and otherwise two 16-bit halves. A vector is thus a run of pixels, so a
// layer with few channels fills it as well as a wide one, and concatenation only joins lists.
//
// Everything here is plain data: an inline function shared with a file that is compiled for a
// wider instruction set could be linked in that form.
#ifndef YOLO_DEVICE_CPU_SIMD_KERNEL_SET_H_
#define YOLO_DEVICE_CPU_SIMD_KERNEL_SET_H_

#include <cstdint>

#include "kernels/arithmetic.h"

namespace yolo::device::cpu {

using Word = uint32_t;

constexpr int kWordBytes = sizeof(Word);
constexpr int kMaxWordChannels = 4;
constexpr int kMaxVectorWords = 16;
// Kernels read whole vectors, so up to this many words before or after a plane must be readable.
// They also write up to one vector past its last pixel.
constexpr int kGuardWords = 64;

// Sixteen bytes that a kernel repeats across a vector.
union alignas(16) Pattern {
  int32_t i32[4];
  int16_t i16[8];
  uint8_t u8[16];
  Word words[4];
};

// A kernel has one vector of sums for each channel of a word. Which lane holds what depends on it:
enum class Lanes {
  kByChannel,  // Vector i holds channel i of every pixel.
  kByPixel,    // With n channels to a word, vector i holds all channels of pixels i, i + n, ...
};

// The requantiser's constants for one output plane, lane by lane.
struct PlaneConstants {
  // For each vector of sums, in 32-bit lanes. Beyond int8 a sum is high * 2^16 + low.
  Pattern bias[kMaxWordChannels];
  Pattern shift[kMaxWordChannels];
  Pattern bias_high[2];
  // In int8, for each two vectors once they are packed into 16-bit lanes. Otherwise, as above.
  Pattern multiplier[2];
  Pattern negative_multiplier[2];
  Pattern offset[2];  // The zero point, with any rounding that is added along with it.
  // Always in 16-bit lanes, as is `offset` after a curve.
  Pattern curve_gain[2];
};

// The requantiser's constants for a whole layer.
struct LayerConstants {
  const Segment* segments;  // Null without a curve.
  int segment_bits;
  int16_t min_code;
  int16_t max_code;
  // The segments of an int8 curve once more, in the form that a register lookup takes.
  alignas(64) int16_t slopes[64];
  alignas(64) int16_t intercepts[64];
  // And for a lookup of bytes: [byte of a Segment][16 segments]. Each 16 are XORed with the 16
  // before them.
  Pattern segment_bytes[sizeof(Segment)][4];
};

// Copies a rectangle of a plane, or every other row and column of it, padding where it lies
// outside.
struct Crop {
  const Word* plane;
  int plane_width;
  int plane_height;
  Word padding;
  int top;
  int left;
  int step;  // 1 or 2.
  int width;
  int height;
  Word* out;  // Rows without gaps. Up to a vector past the end is overwritten.
  // For KernelSet::crop_bytes: the plane whose codes become bytes 1 and 3 of each word.
  const Word* second;
};

constexpr int kPrefetchSteps = 8;

// Sums of products for a few output planes and a run of pixels. Each step multiplies one vector of
// input words, from a given offset, by one word of weights per output channel.
struct Product {
  const Word* input;
  const int32_t* offsets;  // [pool position][step], in words from `input`; kPrefetchSteps spare.
  const Word* weights;     // [step][output channel]
  int steps;
  // For multiply_bytes: further steps, each with an offset for every output channel.
  int repairs;
  const int32_t* run_ends;  // Beyond int8: the steps before which sums are carried; then `steps`.
  bool pooled;              // Takes the maximum of four sums.
  bool scattered;           // The input lies beyond the first-level cache, and is not aligned.
  int planes;               // 1, 2 or KernelSet::block_planes.
  int vectors;
  const PlaneConstants* constants;
  const LayerConstants* layer;
  Word* out;
  int out_plane_words;
};

// Transforms one plane's squares of input, a vector of them at a time.
struct WinogradInput {
  const Word* padded;
  int padded_width;
  const int32_t* corners;  // Of each square, in `padded`.
  int vectors;
  Word* out;  // [position in the square][tile of vectors][plane][word], from this plane on.
  int64_t tile_pitch;
  int64_t position_pitch;
};

// What of a square lies within the output.
struct OutputSquare {
  int32_t first_pixel;
  int16_t rows;
  int16_t columns;
};

// From transformed squares to up to KernelSet::block_planes planes of output.
struct WinogradBlock {
  const Word* input;  // As WinogradInput::out.
  int64_t position_pitch;
  const Word* weights;   // [position][input plane][channel of a whole block]
  int weight_pitch;      // From one position to the next.
  const Word* upcoming;  // If not null, nine such pitches of words are to be prefetched.
  int planes_in;
  const int32_t* run_ends;  // The planes before which sums are carried; then all.
  int planes_out;
  int vectors;
  bool pooled;
  const PlaneConstants* constants;
  const LayerConstants* layer;
  // Scratch: each has a word for each position, square and channel of a whole block.
  Word* sums;
  Word* carried;
  const OutputSquare* squares;
  Word* out;
  int out_width;
  int out_plane_words;
};

// Null where the method does not apply.
struct WinogradKernels {
  // From nine taps to as many positions as a square has. Each is `pitch` words: whole vectors.
  void (*transform_filters)(const Word* taps, int pitch, Word* out);
  void (*transform)(WinogradInput);
  void (*convolve)(const WinogradBlock&);
};

// A window slid over one padded plane.
struct Slide {
  const Word* padded;
  int padded_width;
  int size;
  int stride;
  Word* out;  // If rows are shorter than a vector, up to a vector past the end is overwritten.
  int width;
  int height;
  // For a depthwise convolution, whose `size` is 3, 5 or 7. See depthwise_layout.h.
  const Pattern* weights;
  const PlaneConstants* constants;
  const LayerConstants* layer;
};

// One channel of a plane.
struct Slot {
  const Word* plane;
  int index;
};

// One channel of attention's queries or keys.
struct Operand {
  Slot slot;
  int32_t zero_point;
  int32_t gain;
};

// Attention works on this many vectors of queries at a time, and on kAttentionRows keys or
// channels.
constexpr int kAttentionVectors = 2;
constexpr int kAttentionRows = 8;

// One head's attention, for one tile of queries. Its inputs are words of two 16-bit halves.
struct Attention {
  const Word* queries;  // [pair of channels][position], from the tile's first position.
  const Word* keys;     // The same, from position 0.
  const Word* values;   // [channel][pair of positions]
  int pitch;            // Words per row of the first two, and twice those of the last.
  int channel_pairs;
  int value_channels;
  int positions;
  int32_t score_shift;
  // Both have a tile's words per row, and kAttentionRows spare rows.
  Word* scores;  // Scratch, with a row per position.
  Word* out;     // A row of codes, one to a word, per value channel.
};

struct KernelSet {
  int word_channels;
  int vector_words;
  int code_offset;   // Sums of products take each code less this, and the bias must make up for it.
  int block_planes;  // Output planes and
  int tile_vectors;  // vectors of pixels whose sums fill the registers.
  bool bytes_saturate;  // In multiply_bytes.

  // Spreads pixels of four bytes over as many planes as three channels take.
  void (*load_frame)(const uint8_t* pixels, int count, Word* out, int plane_words, int planes);
  void (*crop)(const Crop&);
  void (*multiply)(const Product&);
  // These two are null, or else do the same on words of four bytes, where tensors have halves. See
  // ByteWeights.
  void (*crop_bytes)(const Crop&);
  void (*multiply_bytes)(const Product&);
  void (*depthwise)(const Slide&);
  // Also overwrites `scratch`, of padded_width + kGuardWords words.
  void (*max_pool)(const Slide&, Word* scratch);
  void (*upsample)(const Word* plane, int width, int height, int factor, Word* out);
  // Makes a plane out of word_channels channels of others.
  void (*regroup)(const Slot* sources, int pixels, Word* out);
  // Makes a plane out of single codes. For each channel, `bases` has an address and `places` has
  // `pitch` distances from it, counted in codes.
  void (*gather)(const Word* const* bases, const int32_t* places, int pitch, Word* out);
  // Adds to each of word_channels `sums` the dot product of `vectors` vectors of `input` with its
  // weights, which are laid out [vector][sum][word].
  void (*dot)(const Word* input, const Word* weights, int vectors, int64_t* sums);
  // These two write whole vectors, up to `pitch` positions, with zeros from `positions` on.
  void (*pair_channels)(const Operand* two, int positions, int pitch, Word* out);
  void (*pair_positions)(Slot channel, int positions, int pitch, Word* out);
  void (*attend)(const Attention&);
  // The first pixel from `begin` on whose code is at least `least`, or `end`.
  int (*find)(Slot channel, int begin, int end, int32_t least);
  WinogradKernels winograd2;
  WinogradKernels winograd4;
};

KernelSet PortableKernels(Precision precision);
KernelSet Avx2Kernels(Precision precision);
KernelSet AvxVnniKernels(Precision precision);
KernelSet Avx512VnniKernels(Precision precision);
KernelSet NeonKernels(Precision precision);
KernelSet NeonDotKernels(Precision precision);

}  // namespace yolo::device::cpu

#endif  // YOLO_DEVICE_CPU_SIMD_KERNEL_SET_H_
