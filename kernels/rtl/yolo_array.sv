// The path of a step: from the buffers, through the lanes and the requantisers, to words for
// memory. It never stalls. This module lines its parts up in time.
module yolo_array
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic              clk_i,
  input  logic              rst_i,
  input  mode_t             mode_i,
  input  activation_write_t activation_write_i,
  input  table_write_t      table_write_i[2],

  input  operands_t         operands_i,
  input  action_t           action_i,
  input  delivery_t         delivery_i,
  input  logic              last_read_i,

  output count_t            read_o,  // Computes whose operands may be overwritten.
  output logic              idle_o,
  output store_t            store_o
);
  // Cycles from a step to each of these.
  localparam int ToWords = 6;
  localparam int ToWeightRow = ToWords + 1 - 3;
  localparam int ToAction = ToWords + Chain + 2;
  localparam int ToDrain = ToAction + 3;

  word_t words[Lanes];
  weight_t weights[Pairs][2][Chain];
  sum_t results[Lanes][PlaneChannels];
  logic [11:0] weight_row;
  action_t action;
  delivery_t delivery;
  logic last_read, drain;

  yolo_delay #(.Width(12), .Cycles(ToWeightRow)) u_weight_row (
    .clk_i, .rst_i, .d_i(operands_i.weight_row), .q_o(weight_row)
  );
  yolo_delay #(.Width($bits(action_t) + 1), .Cycles(ToAction), .Resets(1)) u_action (
    .clk_i, .rst_i, .d_i({action_i, last_read_i}), .q_o({action, last_read})
  );
  yolo_delay #(.Cycles(ToDrain - ToAction), .Resets(1)) u_emits (
    .clk_i, .rst_i, .d_i(action.emits), .q_o(drain)
  );
  yolo_delay #(.Width($bits(delivery_t)), .Cycles(ToDrain)) u_delivery (
    .clk_i, .rst_i, .d_i(delivery_i), .q_o(delivery)
  );

  yolo_activations u_activations (
    .clk_i, .write_i(activation_write_i), .pad_write_i(table_write_i[0]),
    .at_i(operands_i.at), .padded_i(operands_i.padded), .pad_row_i(operands_i.pad_row),
    .words_o(words)
  );
  yolo_weights u_weights (
    .clk_i, .wide_i(mode_i.wide), .write_i(table_write_i), .row_i(weight_row), .weights_o(weights)
  );

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    yolo_lane u_lane (
      .clk_i, .wide_i(mode_i.wide), .word_i(words[lane]), .weights_i(weights), .action_i(action),
      .results_o(results[lane])
    );
  end

  yolo_drain u_drain (
    .clk_i, .rst_i, .mode_i, .write_i(table_write_i), .start_i(drain), .delivery_i(delivery),
    .results_i(results), .store_o
  );

  // No step has an effect more than 100 cycles later.
  logic [7:0] quiet_q;

  always_ff @(posedge clk_i) begin
    read_o <= rst_i ? '0 : read_o + count_t'(last_read);
    quiet_q <= rst_i || action_i.adds ? '0 : quiet_q + 8'(!idle_o);
  end

  assign idle_o = quiet_q[7];
endmodule
