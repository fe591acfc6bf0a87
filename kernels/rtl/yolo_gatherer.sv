// Carries out Gathers. It asks for later ones while the words of earlier ones are still arriving.
module yolo_gatherer
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic              clk_i,
  input  logic              rst_i,
  input  logic              halt_i,
  input  logic [63:0]       base_i,
  input  count_t            read_i,
  input  count_t            stored_i,
  output count_t            gathered_o,
  output logic              idle_o,

  input  logic              push_i,
  input  gather_t           gather_i,
  output logic              room_o,

  output activation_write_t write_o,

  output port_state_t       state_o,
  output read_out_t         axi_o,
  input  read_in_t          axi_i
);
  gather_t next, open;
  logic next_valid, next_empty, open_room, open_empty, begins, ends, unused_valid, unused_fields;

  yolo_fifo #(.Width($bits(gather_t)), .Depth(64), .Slack(2)) u_waiting (
    .clk_i, .rst_i(halt_i), .push_i, .data_i(gather_i), .room_o,
    .pop_i(begins), .valid_o(next_valid), .data_o(next), .empty_o(next_empty)
  );
  yolo_fifo #(.Width($bits(gather_t))) u_open (
    .clk_i, .rst_i(halt_i), .push_i(begins), .data_i(next), .room_o(open_room),
    .pop_i(ends), .valid_o(unused_valid), .data_o(open), .empty_o(open_empty)
  );
  assign idle_o = next_empty && open_empty;
  assign unused_fields = ^open;

  // Ask for each row.
  address_t address_q, stride_q;
  logic [18:0] row_words_q;
  logic [13:0] rows_left_q;
  logic allowed_q, ready, valid;
  word_t data;

  assign begins = allowed_q && rows_left_q == 0 && open_room;

  always_ff @(posedge clk_i) begin
    allowed_q <= next_valid && !begins && read_i >= next.wait_read && stored_i >= next.wait_stored;
    if (ready && rows_left_q != 0) begin
      {address_q, rows_left_q} <= {address_q + stride_q, rows_left_q - 14'd1};
    end
    if (begins) begin
      {address_q, stride_q} <= {next.address, next.row_stride};
      {rows_left_q, row_words_q} <= {next.rows, next.row_words};
    end
    if (halt_i) {allowed_q, rows_left_q} <= '0;
  end

  yolo_reader u_reader (
    .clk_i, .rst_i, .halt_i, .base_i, .state_o,
    .start_i(rows_left_q != 0), .ready_o(ready), .address_i(address_q), .words_i(row_words_q),
    .valid_o(valid), .data_o(data), .axi_o, .axi_i
  );

  // Place each word. The counters start from one, and their offsets from zero.
  logic [2:0] word_q;
  logic [7:0] phase_q;
  logic [18:0] row_word_q;
  logic [13:0] row_q;
  slot_t word_at_q, phase_at_q, column_at_q, row_at_q;
  logic ends_pixel, ends_column, ends_row;

  assign ends_pixel = word_q == open.words;
  assign ends_column = ends_pixel && phase_q == open.phases;
  assign ends_row = row_word_q == open.row_words;
  assign ends = valid && ends_row && row_q == open.rows;

  always_ff @(posedge clk_i) begin
    if (valid) begin
      word_q <= ends_pixel ? 1 : word_q + 1;
      word_at_q <= ends_pixel ? '0 : word_at_q + slot_t'(open.word_pitch);
      if (ends_pixel) phase_q <= ends_column ? 1 : phase_q + 1;
      if (ends_pixel) phase_at_q <= ends_column ? '0 : phase_at_q + slot_t'(open.phase_pitch);
      if (ends_column) column_at_q <= column_at_q + slot_t'(open.column_pitch);
      row_word_q <= row_word_q + 1;
      if (ends_row) {row_q, row_at_q} <= {row_q + 14'd1, row_at_q + slot_t'(open.row_pitch)};
    end
    if (halt_i || (valid && ends_row)) begin
      {word_q, phase_q, row_word_q} <= {3'd1, 8'd1, 19'd1};
      {word_at_q, phase_at_q, column_at_q} <= '0;
    end
    if (halt_i || ends) {row_q, row_at_q} <= {14'd1, slot_t'(0)};
  end

  activation_write_t write_q;
  slot_t inner_q;
  logic [1:0] ended_q;

  always_ff @(posedge clk_i) begin
    write_q <= '{valid: valid, at: slot_t'(open.at) + row_at_q, data: data};
    inner_q <= column_at_q + phase_at_q + word_at_q;
    write_o <= '{valid: write_q.valid, at: write_q.at + inner_q, data: write_q.data};
    ended_q <= {ended_q[0], ends};
    if (ended_q[1]) gathered_o <= gathered_o + 1;
    if (halt_i) {ended_q, gathered_o} <= '0;
  end
endmodule
