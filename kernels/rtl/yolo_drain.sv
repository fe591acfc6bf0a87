// Takes a group's results out of the lanes and through the requantisers, one word of codes a cycle.
module yolo_drain
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  mode_t        mode_i,
  input  table_write_t write_i[2],

  input  logic         start_i,  // The cycle before the results change.
  input  delivery_t    delivery_i,
  input  sum_t         results_i[Lanes][PlaneChannels],
  output store_t       store_o
);
  localparam int Selecting = 2;  // Cycles, as is the next.
  localparam int Requantizing = 18;

  delivery_t delivery_q;
  logic active_q, last_word;
  logic [$clog2(Lanes)-1:0] lane_q;
  logic [1:0] word_q, chosen_word_q;
  sum_t chosen_q[PlaneChannels];

  assign last_word = 3'(word_q) + 1 == delivery_q.words;

  always_ff @(posedge clk_i) begin
    if (active_q) word_q <= last_word ? '0 : word_q + 1;
    if (active_q && last_word) begin
      active_q <= int'(lane_q) != Lanes - 1;
      lane_q <= int'(lane_q) != Lanes - 1 ? lane_q + 1 : '0;
    end
    if (start_i) {delivery_q, active_q} <= {delivery_i, 1'b1};
    if (rst_i) {active_q, lane_q, word_q} <= '0;
    for (int i = 0; i < PlaneChannels; i++) chosen_q[i] <= results_i[lane_q][i];
    chosen_word_q <= word_q;
  end

  // A row of channels has one for each requantiser.
  logic [RowWords*WordBits-1:0] channels;
  logic unused_bits;
  assign unused_bits = ^{channels, write_i[0].row, write_i[1].row};

  for (genvar column = 0; column < RowWords; column++) begin : g_column
    localparam int Half = column / (RowWords / 2);
    yolo_ram #(.Width(WordBits), .Depth(ChannelRows)) u_channels (
      .clk_i,
      .write_i(write_i[Half].valid && write_i[Half].target == ToChannels &&
               write_i[Half].column == 3'(column)),
      .write_row_i(write_i[Half].row[5:0]), .data_i(write_i[Half].data),
      .read_row_i(delivery_q.channel_row + 6'(word_q)), .data_o(channels[column*WordBits+:WordBits])
    );
  end

  logic [1:0] curved;
  logic [3:0] curve_page, segment_bits;

  yolo_delay #(.Cycles(Selecting + 5)) u_curved (
    .clk_i, .rst_i, .d_i(delivery_q.curved), .q_o(curved[0])
  );
  yolo_delay #(.Cycles(11)) u_curved_later (.clk_i, .rst_i, .d_i(curved[0]), .q_o(curved[1]));
  yolo_delay #(.Width(8), .Cycles(Selecting + 7)) u_curve (
    .clk_i, .rst_i, .d_i({delivery_q.curve_page, delivery_q.segment_bits}),
    .q_o({curve_page, segment_bits})
  );

  word_t narrow, wide;

  for (genvar i = 0; i < WordBytes; i++) begin : g_requantizer
    sum_t sum_q;
    code_t code;

    always_ff @(posedge clk_i) begin
      sum_q <= chosen_q[i];
      for (int word = 1; word < 2 * PlaneChannels / WordBytes; word++) begin
        if (chosen_word_q == 2'(word)) begin
          sum_q <= mode_i.wide && i < Chain ? chosen_q[(word*Chain+i)%PlaneChannels]
                                            : chosen_q[(word*WordBytes+i)%PlaneChannels];
        end
      end
    end

    yolo_requantizer u_requantizer (
      .clk_i, .mode_i, .write_i(write_i[0]), .sum_i(sum_q),
      .channel_i(channels[8*ChannelBytes*i+:$bits(channel_t)]), .curved_i(curved),
      .curve_page_i(curve_page), .segment_bits_i(segment_bits), .code_o(code)
    );

    assign narrow[8*i+:8] = code[7:0];
    if (i < Chain) begin : g_wide
      assign wide[16*i+:16] = code;
    end else begin : g_narrow
      logic unused_byte;
      assign unused_byte = ^code[15:8];
    end
  end

  yolo_delay #(.Cycles(Selecting + Requantizing), .Resets(1)) u_valid (
    .clk_i, .rst_i, .d_i(active_q && delivery_q.keep[lane_q]), .q_o(store_o.valid)
  );
  yolo_delay #(.Width(1 + $bits(address_t)), .Cycles(Selecting + Requantizing)) u_run (
    .clk_i, .rst_i, .d_i({last_word && delivery_q.closes[lane_q], delivery_q.address}),
    .q_o({store_o.closes, store_o.address})
  );
  assign store_o.data = mode_i.wide ? wide : narrow;
endmodule
