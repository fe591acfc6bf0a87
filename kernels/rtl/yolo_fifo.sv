// A queue whose head is in a register. An entry reaches it two cycles after it is pushed, and one
// can leave in every cycle.
module yolo_fifo #(
  parameter int Width = 1,
  parameter int Depth = 32,  // A power of two.
  parameter int Slack = 0    // Pushes that are still allowed once room_o has fallen.
) (
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             push_i,
  input  logic [Width-1:0] data_i,
  output logic             room_o,

  input  logic             pop_i,
  output logic             valid_o,
  output logic [Width-1:0] data_o,
  output logic             empty_o
);
  localparam int Bits = $clog2(Depth);

  (* no_rw_check *) logic [Width-1:0] entries_q[Depth];
  logic [Bits:0] write_q, read_q, count;  // Of the entries behind the head.
  logic advance;

  assign count = write_q - read_q;
  assign advance = write_q != read_q && (!valid_o || pop_i);
  assign empty_o = write_q == read_q && !valid_o;

  always_ff @(posedge clk_i) begin
    if (push_i) entries_q[write_q[Bits-1:0]] <= data_i;
    if (advance) data_o <= entries_q[read_q[Bits-1:0]];
  end

  always_ff @(posedge clk_i) begin
    if (push_i) write_q <= write_q + 1;
    if (advance) read_q <= read_q + 1;
    valid_o <= advance || (valid_o && !pop_i);
    room_o  <= count < (Bits + 1)'(Depth - Slack - 1);
    if (rst_i) {write_q, read_q, valid_o, room_o} <= '0;
  end

`ifndef SYNTHESIS
  NeverOverflows: assert property (@(posedge clk_i) disable iff (rst_i) !(push_i && count[Bits]));
  NeverUnderflows: assert property (@(posedge clk_i) disable iff (rst_i) !(pop_i && !valid_o));
`endif
endmodule
