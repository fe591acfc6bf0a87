// One output of one lane: its running sum, the largest finished sum of its group, and the last
// group's result, which stands until the next is emitted.
module yolo_accumulator
  import yolo_pkg::*;
(
  input  logic               clk_i,
  input  logic signed [31:0] addend_i,
  input  logic               adds_i,
  input  logic               starts_sum_i,
  input  logic               ends_sum_i,   // These two come one cycle later,
  input  logic               first_sum_i,
  input  logic               emits_i,      // and this one two.
  output sum_t               result_o
);
  sum_t sum_q, best_q;

  always_ff @(posedge clk_i) begin
    if (emits_i) result_o <= best_q;
    if (ends_sum_i && (first_sum_i || sum_q > best_q)) best_q <= sum_q;
    if (adds_i) sum_q <= (starts_sum_i ? sum_t'(0) : sum_q) + sum_t'(addend_i);
  end
endmodule
