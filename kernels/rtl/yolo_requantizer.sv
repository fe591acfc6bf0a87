// From a sum to a code, as docs/arithmetic.md specifies. It takes 18 cycles and three DSP slices.
module yolo_requantizer
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  mode_t        mode_i,
  input  table_write_t write_i,

  input  sum_t         sum_i,
  input  channel_t     channel_i,
  input  logic [1:0]   curved_i,        // At cycles 5 and 16.
  input  logic [3:0]   curve_page_i,    // These two at cycle 7.
  input  logic [3:0]   segment_bits_i,
  output code_t        code_o
);
  /* verilator no_inline_module */
  typedef logic signed [WideScaledBits-1:0] scaled_t;
  typedef logic signed [WideScaledBits+15:0] product_t;

  sum_t biased_q, coarse_q, shifted_q;
  logic [4:0] shift_q;
  logic [1:0] fine_shift_q;
  logic [14:0] positive, negative, gain;
  code_t multiplier_q, x_q, y, zero_point;
  scaled_t scaled_q, largest, straight, steps_q;
  product_t product_q, rounded_q;
  logic signed [31:0] gained_q, gained_rounded_q;
  logic too_large, x_too_large;

  assign largest =
      mode_i.wide ? (1 << (WideScaledBits - 1)) - 1 : (1 << (NarrowScaledBits - 1)) - 1;
  assign too_large = ((shifted_q ^ {SumBits{shifted_q[SumBits-1]}}) & ~sum_t'(largest)) != 0;
  assign x_too_large =
      rounded_q >>> (CurveShift + 15) != 0 && rounded_q >>> (CurveShift + 15) != -1;

  always_ff @(posedge clk_i) begin
    // Cycles 1 to 4: scale the sum.
    {biased_q, shift_q} <= {sum_i + channel_i.bias, channel_i.shift};
    coarse_q <= biased_q >>> {shift_q[4:2], 2'b0};
    fine_shift_q <= shift_q[1:0];
    shifted_q <= coarse_q >>> fine_shift_q;
    scaled_q <= too_large ? (shifted_q < 0 ? ~largest : largest) : scaled_t'(shifted_q);
    multiplier_q <= {1'b0, shifted_q < 0 ? negative : positive};
    // 5 to 7: multiply, for a code or for the curve.
    product_q <= product_t'(scaled_q) * product_t'(multiplier_q);
    rounded_q <= product_q + (curved_i[0] ? 1 << (CurveShift - 1) : 1 << (CodeShift - 1));
    x_q <= x_too_large ? (rounded_q < 0 ? 16'h8000 : 16'h7FFF) : code_t'(rounded_q >>> CurveShift);
    // 15 and 16: from the curve's steps to the channel's.
    gained_q <= 32'(y) * 32'(signed'({1'b0, gain}));
    gained_rounded_q <= gained_q + (1 << (CurveShift - 1));
    // 17 and 18.
    steps_q <= (curved_i[1] ? scaled_t'(gained_rounded_q >>> CurveShift) : straight) +
               scaled_t'(zero_point);
    code_o <= steps_q < scaled_t'(mode_i.min_code) ? mode_i.min_code :
              steps_q > scaled_t'(mode_i.max_code) ? mode_i.max_code : code_t'(steps_q);
  end

  yolo_curve u_curve (
    .clk_i, .wide_i(mode_i.wide), .write_i, .page_i(curve_page_i), .segment_bits_i, .x_i(x_q),
    .y_o(y)
  );

  yolo_delay #(.Width(30), .Cycles(3)) u_multipliers (
    .clk_i, .rst_i(1'b0), .d_i({channel_i.multiplier, channel_i.negative_multiplier}),
    .q_o({positive, negative})
  );
  yolo_delay #(.Width(15), .Cycles(14)) u_gain (
    .clk_i, .rst_i(1'b0), .d_i(channel_i.curve_gain), .q_o(gain)
  );
  yolo_delay #(.Width(16), .Cycles(16)) u_zero_point (
    .clk_i, .rst_i(1'b0), .d_i(channel_i.zero_point), .q_o(zero_point)
  );
  yolo_delay #(.Width(WideScaledBits), .Cycles(10)) u_straight (
    .clk_i, .rst_i(1'b0), .d_i(scaled_t'(rounded_q >>> CodeShift)), .q_o(straight)
  );
endmodule
