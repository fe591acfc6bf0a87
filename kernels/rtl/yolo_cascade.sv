// A dot product on a cascade of DSP slices. Operands j arrive j cycles after the first, and the sum
// leaves Chain + 1 cycles after them. This is the only multiplier of the array, and it is plain
// enough for any tool to infer.
module yolo_cascade
  import yolo_pkg::*;
(
  input  logic                          clk_i,
  input  code_t                         codes_i[Chain],
  input  weight_t                       weights_i[Chain],
  input  logic signed [2*FieldBits-1:0] start_i,
  output logic signed [2*FieldBits-1:0] sum_o
);
  typedef logic signed [2*FieldBits-1:0] packed_t;

  packed_t sums[Chain+1];

  assign sums[0] = start_i;
  assign sum_o = sums[Chain];

  for (genvar j = 0; j < Chain; j++) begin : g_slice
    packed_t product_q, sum_q;
    always_ff @(posedge clk_i) begin
      product_q <= packed_t'(weights_i[j]) * packed_t'(codes_i[j]);
      sum_q <= sums[j] + product_q;
    end
    assign sums[j+1] = sum_q;
  end
endmodule
