// One pixel's share of the array: a word of codes times the weights of every output.
//
// Two cascades serve each pair of outputs. In int8 each takes half of the codes, and each product
// holds both outputs in fields of its own. With wide codes each cascade takes them all, for one
// output.
//
// The weights come one cycle after the word, and the action Chain + 2. Results follow four after
// that.
module yolo_lane
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic    clk_i,
  input  logic    wide_i,
  input  word_t   word_i,
  input  weight_t weights_i[Pairs][2][Chain],
  input  action_t action_i,
  output sum_t    results_o[PlaneChannels]
);
  /* verilator no_inline_module */
  code_t codes[2][Chain];
  logic wide_q;
  action_t adding_q;
  logic ends_sum_q, first_sum_q;
  logic [1:0] emits_q;

  always_ff @(posedge clk_i) begin
    wide_q <= wide_i;
    adding_q <= action_i;
    {ends_sum_q, first_sum_q} <= {adding_q.ends_sum, adding_q.first_sum};
    emits_q <= {emits_q[0], adding_q.emits};
  end

  for (genvar half = 0; half < 2; half++) begin : g_half
    for (genvar j = 0; j < Chain; j++) begin : g_code
      // A signed byte leaves room for one more bit of sum than an unsigned one.
      logic signed [7:0] centred;
      assign centred = word_i[8*(half*Chain+j)+:8] ^ 8'h80;

      yolo_delay #(.Width(16), .Cycles(1 + j)) u_skew (
        .clk_i, .rst_i(1'b0), .d_i(wide_q ? word_i[16*j+:16] : 16'(centred)), .q_o(codes[half][j])
      );
    end
  end

  // Starting from this keeps the lower field positive, so that it never borrows from the upper one.
  localparam int Offset = 1 << (FieldBits - 1);

  for (genvar pair = 0; pair < Pairs; pair++) begin : g_pair
    logic signed [2*FieldBits-1:0] sums[2];

    for (genvar half = 0; half < 2; half++) begin : g_half
      logic signed [FieldBits-1:0] first, second;
      logic signed [31:0] addend_q;

      yolo_cascade u_cascade (
        .clk_i, .codes_i(codes[half]), .weights_i(weights_i[pair][half]),
        .start_i(wide_q ? '0 : (2 * FieldBits)'(Offset)), .sum_o(sums[half])
      );

      assign first = sums[0][half*FieldBits+:FieldBits] ^ FieldBits'(half == 0 ? Offset : 0);
      assign second = sums[1][half*FieldBits+:FieldBits] ^ FieldBits'(half == 0 ? Offset : 0);
      always_ff @(posedge clk_i) addend_q <= wide_q ? sums[half][31:0] : 32'(first) + 32'(second);

      yolo_accumulator u_accumulator (
        .clk_i, .addend_i(addend_q), .adds_i(adding_q.adds), .starts_sum_i(adding_q.starts_sum),
        .ends_sum_i(ends_sum_q), .first_sum_i(first_sum_q), .emits_i(emits_q[1]),
        .result_o(results_o[2*pair+half])
      );
    end
  end
endmodule
