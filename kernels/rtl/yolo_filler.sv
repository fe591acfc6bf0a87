// Carries out one half of each Fill. Two of these, on a port each, keep up with layers that use a
// weight for only a few cycles.
module yolo_filler
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
#(
  parameter bit SecondHalf = 0
) (
  input  logic         clk_i,
  input  logic         rst_i,
  input  logic         halt_i,
  input  logic [63:0]  base_i,
  input  count_t       read_i,
  input  count_t       stored_i,
  output count_t       filled_o,
  output logic         idle_o,

  input  logic         push_i,
  input  fill_t        fill_i,
  output logic         room_o,

  output table_write_t write_o,

  output port_state_t  state_o,
  output read_out_t    axi_o,
  input  read_in_t     axi_i
);
  typedef struct packed {
    logic [2:0]  target;
    logic        halved;
    logic [11:0] at;
    logic        single;  // Of one row.
    logic [11:0] last_but_one;
  } landing_t;

  fill_t next;
  landing_t landing_q, open;
  logic next_valid, next_empty, open_room, open_empty, begins, ends, unused_valid, unused_opcode;

  yolo_fifo #(.Width($bits(fill_t)), .Depth(64), .Slack(2)) u_waiting (
    .clk_i, .rst_i(halt_i), .push_i, .data_i(fill_i), .room_o,
    .pop_i(begins), .valid_o(next_valid), .data_o(next), .empty_o(next_empty)
  );
  yolo_fifo #(.Width($bits(landing_t))) u_open (
    .clk_i, .rst_i(halt_i), .push_i(begins), .data_i(landing_q), .room_o(open_room),
    .pop_i(ends), .valid_o(unused_valid), .data_o(open), .empty_o(open_empty)
  );
  assign idle_o = next_empty && open_empty;
  assign unused_opcode = ^next.opcode;

  logic allowed_q, halved, ready, valid;
  logic [18:0] half_words, words_q;
  word_t data;

  assign halved = next.target <= ToChannels;
  assign half_words = 19'(next.rows) << $clog2(RowWords / 2);
  assign begins = allowed_q && ready && open_room;

  always_ff @(posedge clk_i) begin
    allowed_q <= next_valid && !begins && read_i >= next.wait_read && stored_i >= next.wait_stored;
    // Rows of one word have no second half. One word is read in its place, to keep the count in
    // order.
    landing_q <= '{target: next.target, halved: halved, at: next.at,
                   single: (SecondHalf && !halved) || next.rows == 1,
                   last_but_one: next.rows[11:0] - 12'd2};
    words_q <= halved ? half_words : SecondHalf ? 19'd1 : 19'(next.rows);
    if (halt_i) allowed_q <= 0;
  end

  yolo_reader u_reader (
    .clk_i, .rst_i, .halt_i, .base_i, .state_o,
    .start_i(begins), .ready_o(ready), .address_i(next.address), .words_i(words_q),
    .valid_o(valid), .data_o(data), .axi_o, .axi_i
  );

  logic [2:0] column_q;
  logic [11:0] row_q;
  logic last_row_q, ends_row, ended_q;

  assign ends_row = &column_q || !open.halved;
  assign ends = valid && ends_row && (open.single || last_row_q);

  always_ff @(posedge clk_i) begin
    if (valid) column_q <= ends_row ? '0 : column_q + 1;
    if (valid && ends_row) {row_q, last_row_q} <= {row_q + 12'd1, row_q == open.last_but_one};
    if (halt_i || ends) {column_q, row_q, last_row_q} <= '0;
    write_o <= '{valid: valid, target: open.target, row: open.at + row_q, column: column_q,
                 data: data};
    ended_q <= ends;
    if (ended_q) filled_o <= filled_o + 1;
    if (halt_i) {ended_q, filled_o} <= '0;
  end
endmodule
