// Queues Computes until their operands are loaded, and cuts their pixels into groups of one for
// each lane. Groups run on across the ends of rows. It lines up the next while the array works on
// this one.
module yolo_walker
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  count_t       gathered_i,
  input  count_t [1:0] filled_i,
  output logic         idle_o,
  output logic         lacks_inputs_o,
  output logic         lacks_weights_o,

  input  logic         push_i,
  input  compute_t     compute_i,
  output logic         room_o,

  output logic         valid_o,
  input  logic         take_i,
  output compute_t     compute_o,
  output group_t       group_o
);
  compute_t next;
  logic next_valid, next_empty, allowed_q, active_q, begins, gathered, filled;

  yolo_fifo #(.Width($bits(compute_t)), .Depth(64), .Slack(2)) u_waiting (
    .clk_i, .rst_i, .push_i, .data_i(compute_i), .room_o,
    .pop_i(begins), .valid_o(next_valid), .data_o(next), .empty_o(next_empty)
  );

  assign gathered = gathered_i >= next.wait_gathered;
  assign filled = filled_i[0] >= next.wait_filled && filled_i[1] >= next.wait_filled;
  assign begins = allowed_q && !active_q;
  assign idle_o = next_empty && !active_q;

  always_ff @(posedge clk_i) begin
    allowed_q <= next_valid && !begins && gathered && filled && !rst_i;
    // The time to line up a group counts towards whatever made it late.
    if (take_i || rst_i) {lacks_inputs_o, lacks_weights_o} <= '0;
    else if (next_valid && !active_q && !(gathered && filled)) begin
      {lacks_inputs_o, lacks_weights_o} <= {!gathered, gathered};
    end
  end

  coordinate_t x_q, y_q, last_x_q;
  logic [16:0] left_q;
  logic [Lanes-1:0] lined_up_q;
  logic finished_q, steps;

  assign valid_o = lined_up_q[0];
  assign steps = active_q && (!valid_o || (take_i && !finished_q));

  always_ff @(posedge clk_i) begin
    if (take_i) begin
      lined_up_q <= '0;
      group_o.at <= group_o.at + slot_t'(Lanes);
      active_q <= !finished_q;
    end
    if (steps) begin
      lined_up_q <= {1'b1, valid_o ? '0 : lined_up_q[Lanes-1:1]};
      group_o.x <= {x_q, group_o.x[Lanes-1:1]};
      group_o.y <= {y_q, group_o.y[Lanes-1:1]};
      group_o.keep <=
          {!finished_q && (x_q < compute_o.width || left_q == 1), group_o.keep[Lanes-1:1]};
      group_o.closes <= {!finished_q && left_q == 1, group_o.closes[Lanes-1:1]};
      x_q <= x_q == last_x_q ? '0 : x_q + 1;
      if (x_q == last_x_q) y_q <= y_q + 1;
      left_q <= left_q - 1;
      if (left_q == 1) finished_q <= 1;
    end
    if (begins) begin
      compute_o <= next;
      group_o.at <= slot_t'(next.at);
      {x_q, y_q, last_x_q, left_q} <= {next.x, next.y, next.pitch - 14'd1, next.pixels};
      {active_q, finished_q} <= 2'b10;
    end
    if (rst_i) {active_q, lined_up_q} <= '0;
  end
endmodule
