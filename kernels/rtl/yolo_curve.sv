// Evaluates a table of straight segments, as docs/arithmetic.md specifies. It takes seven cycles.
module yolo_curve
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         wide_i,
  input  table_write_t write_i,

  input  logic [3:0]   page_i,
  input  logic [3:0]   segment_bits_i,
  input  code_t        x_i,
  output code_t        y_o
);
  code_t index_q, half, x, intercept;
  logic [3:0] page_q;
  logic [9:0] last, within_table, row_q;
  logic outside, unused_bits;
  segment_t segment;
  logic signed [31:0] product_q, rounded_q;
  logic signed [17:0] y;

  assign half = wide_i ? 16'(WideSegments / 2) : 16'(NarrowSegments / 2);
  assign last = wide_i ? 10'(WideSegments - 1) : 10'(NarrowSegments - 1);
  assign outside = ((index_q ^ {16{index_q[15]}}) & -half) != 0;
  assign within_table = outside ? (index_q[15] ? '0 : last) : 10'(index_q ^ half) & last;
  assign y = 18'(intercept) + 18'(rounded_q >>> CurveShift);
  assign unused_bits = ^write_i;

  always_ff @(posedge clk_i) begin
    index_q <= x_i >>> segment_bits_i;
    page_q <= page_i;
    row_q <= within_table | 10'(page_q) << $clog2(CurvePageRows);
    product_q <= 32'(segment.slope) * 32'(x);
    rounded_q <= product_q + (1 << (CurveShift - 1));
    y_o <= y[17:15] == '0 || y[17:15] == '1 ? y[15:0] : {y[17], {15{!y[17]}}};
  end

  yolo_ram #(.Width($bits(segment_t)), .Depth(CurveRows)) u_segments (
    .clk_i, .write_i(write_i.valid && write_i.target == ToCurve), .write_row_i(write_i.row[9:0]),
    .data_i(write_i.data[$bits(segment_t)-1:0]), .read_row_i(row_q), .data_o(segment)
  );
  yolo_delay #(.Width(16), .Cycles(4)) u_x (.clk_i, .rst_i(1'b0), .d_i(x_i), .q_o(x));
  yolo_delay #(.Width(16), .Cycles(2)) u_intercept (
    .clk_i, .rst_i(1'b0), .d_i(segment.intercept), .q_o(intercept)
  );
endmodule
