// Takes each group through its taps and inputs, one step a cycle. Nothing after it can stall: the
// step that emits a group's sums is held back until there will be time and room for them.
module yolo_sequencer
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  table_write_t write_i,

  input  logic         valid_i,
  output logic         take_o,
  input  compute_t     compute_i,
  input  group_t       group_i,

  input  logic         room_i,
  output logic         active_o,
  output logic         steps_o,
  output logic         reports_o,

  // Three cycles after the step.
  output operands_t    operands_o,
  output action_t      action_o,
  output delivery_t    delivery_o,
  output logic         last_read_o  // Of its instruction.
);
  compute_t compute_q;
  group_t group_q;
  logic [11:0] inputs_left_q;
  logic [10:0] taps_left_q;
  logic [9:0] tap_row_q, pad_row_q;
  slot_t at_q;
  logic [5:0] draining_q;
  logic first_q, last_input, last_step, emits, unused_fields;

  assign last_input = inputs_left_q == 1;
  assign last_step = last_input && taps_left_q == 1;
  assign emits = last_step && !compute_q.partial;
  assign steps_o = active_o && (!emits || (draining_q == 0 && room_i));
  assign take_o = valid_i && (!active_o || (steps_o && last_step));
  assign reports_o = steps_o && emits && compute_q.reports && group_q.closes != 0;

  always_ff @(posedge clk_i) begin
    if (draining_q != 0) draining_q <= draining_q - 1;
    if (steps_o) begin
      first_q <= 0;
      inputs_left_q <= last_input ? compute_q.inputs : inputs_left_q - 1;
      at_q <= last_input ? group_q.at : at_q + slot_t'(compute_q.input_pitch);
      pad_row_q <= last_input ? compute_q.pad_row : pad_row_q + 1;
      if (last_input) {taps_left_q, tap_row_q} <= {taps_left_q - 11'd1, tap_row_q + 10'd1};
      if (emits) draining_q <= 6'(Lanes) * 6'(compute_q.words) - 1;
      active_o <= !last_step;
    end
    if (take_o) begin
      {compute_q, group_q, active_o, first_q} <= {compute_i, group_i, 2'b11};
      {inputs_left_q, at_q, pad_row_q} <= {compute_i.inputs, group_i.at, compute_i.pad_row};
      {taps_left_q, tap_row_q} <= {compute_i.taps, compute_i.tap_row};
    end
    if (rst_i) {active_o, draining_q} <= '0;
  end

  // The step waits two cycles for its tap.
  typedef struct packed {
    logic                    first;
    logic                    last_input;
    logic                    mid_tap;
    logic                    emits;
    logic                    last_read;
    slot_t                   at;
    logic [9:0]              pad_row;
    logic [11:0]             weight_row;
    coordinate_t [Lanes-1:0] x;
    coordinate_t [Lanes-1:0] y;
    delivery_t               delivery;
  } step_t;

  step_t early_q, step_q;
  logic [1:0] valid_q;
  tap_t tap;

  always_ff @(posedge clk_i) begin
    early_q <= '{
      first: first_q, last_input: last_input, mid_tap: compute_q.mid_tap, emits: emits,
      last_read: last_step && group_q.closes != 0, at: at_q, pad_row: pad_row_q,
      weight_row: compute_q.weight_row, x: group_q.x, y: group_q.y,
      delivery: '{keep: group_q.keep, closes: group_q.closes, words: compute_q.words,
                  channel_row: compute_q.channel_row, curved: compute_q.curved,
                  curve_page: compute_q.curve_page, segment_bits: compute_q.segment_bits,
                  address: compute_q.address}
    };
    step_q <= early_q;
    valid_q <= rst_i ? '0 : {valid_q[0], steps_o};
  end

  yolo_ram #(.Width($bits(tap_t)), .Depth(TapRows)) u_taps (
    .clk_i, .write_i(write_i.valid && write_i.target == ToTaps), .write_row_i(write_i.row[9:0]),
    .data_i(write_i.data[$bits(tap_t)-1:0]), .read_row_i(tap_row_q), .data_o(tap)
  );
  assign unused_fields = ^{compute_q, write_i, tap};

  logic [11:0] weight_row, next_weight_row_q;
  logic ends_sum, in_sum_q, in_group_q;

  assign weight_row = step_q.first ? step_q.weight_row : next_weight_row_q;
  assign ends_sum = step_q.emits || (step_q.last_input && tap.ends_sum && !step_q.mid_tap);

  always_ff @(posedge clk_i) begin
    operands_o.at <= step_q.at + slot_t'(tap.offset);
    operands_o.pad_row <= step_q.pad_row;
    operands_o.weight_row <= weight_row;
    for (int lane = 0; lane < Lanes; lane++) begin
      operands_o.padded[lane] <= step_q.x[lane] < 14'(tap.left) || step_q.x[lane] >= tap.right ||
                                 step_q.y[lane] < 14'(tap.top) || step_q.y[lane] >= tap.bottom;
    end
    delivery_o <= step_q.delivery;
    {action_o, last_read_o} <= '0;
    if (valid_q[1] && !rst_i) begin
      action_o <= '{adds: 1, starts_sum: !in_sum_q, ends_sum: ends_sum, first_sum: !in_group_q,
                    emits: step_q.emits};
      last_read_o <= step_q.last_read;
      next_weight_row_q <= step_q.last_input && tap.rewinds ? step_q.weight_row : weight_row + 1;
      in_sum_q <= !ends_sum;
      if (ends_sum) in_group_q <= !step_q.emits;
    end
    if (rst_i) {in_sum_q, in_group_q} <= '0;
  end
endmodule
