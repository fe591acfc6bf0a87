// Writes runs of words through one AXI4 port. A burst starts only once all its words are here, so
// it never holds up the interconnect.
module yolo_writer
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
#(
  parameter int Depth = 512,
  parameter int Slack = 128  // Words that may still arrive once room_o has fallen.
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        halt_i,  // Drops what is waiting. Open bursts still end as AXI demands.
  input  logic [63:0] base_i,
  input  logic [31:0] limit_i,
  output port_state_t state_o,
  output logic        out_of_range_o,

  input  store_t      store_i,
  output logic        room_o,
  output logic        stored_o,  // A run is in memory.

  output write_out_t  axi_o,
  input  write_in_t   axi_i
);
  typedef struct packed {
    address_t   address;
    logic [3:0] length;  // Less one.
    logic       closes;
  } burst_t;

  logic sending, flush;
  assign sending = axi_o.awvalid || axi_o.wvalid;
  assign flush = rst_i || (halt_i && !sending);

  // Give each word its address, check that, and cut the words into bursts.
  store_t placed_q, checked_q;
  logic within_run_q, ends_burst;
  logic [3:0] length_q;

  assign ends_burst = checked_q.closes || &checked_q.address[$clog2(BurstWords)-1:0];

  always_ff @(posedge clk_i) begin
    placed_q.valid <= store_i.valid;
    if (store_i.valid) begin
      placed_q <= store_i;
      if (within_run_q) placed_q.address <= placed_q.address + 1;
      within_run_q <= !store_i.closes;
    end
    checked_q <= placed_q;
    if (placed_q.valid && 32'(placed_q.address) >= limit_i) out_of_range_o <= 1;
    if (checked_q.valid) length_q <= ends_burst ? 0 : length_q + 1;
    if (halt_i) {placed_q.valid, checked_q.valid, within_run_q, length_q, out_of_range_o} <= '0;
  end

  burst_t cut, burst;
  logic push, start, burst_valid, words_empty, answers_room, answers_empty, answer_closes;
  logic [3:0] unused;

  assign push = checked_q.valid && !out_of_range_o;
  assign cut = '{address: {checked_q.address[27:4], checked_q.address[3:0] - length_q},
                 length: length_q, closes: checked_q.closes};

  yolo_fifo #(.Width(WordBits), .Depth(Depth), .Slack(Slack + 2)) u_words (
    .clk_i, .rst_i(flush), .push_i(push), .data_i(checked_q.data), .room_o,
    .pop_i(axi_o.wvalid && axi_i.wready), .valid_o(unused[0]), .data_o(axi_o.wdata),
    .empty_o(words_empty)
  );
  yolo_fifo #(.Width($bits(burst_t)), .Depth(Depth)) u_bursts (
    .clk_i, .rst_i(flush), .push_i(push && ends_burst), .data_i(cut), .room_o(unused[1]),
    .pop_i(start), .valid_o(burst_valid), .data_o(burst), .empty_o(unused[2])
  );

  // Send them.
  logic awvalid_q, wvalid_q, wlast_q, answered_q;
  logic [63:0] awaddr_q;
  logic [3:0] awlen_q, left_q;

  assign start = burst_valid && !halt_i && answers_room && (!awvalid_q || axi_i.awready) &&
                 (!wvalid_q || (axi_i.wready && wlast_q));

  always_ff @(posedge clk_i) begin
    if (axi_i.awready) awvalid_q <= 0;
    if (wvalid_q && axi_i.wready) begin
      {wvalid_q, wlast_q, left_q} <= {!wlast_q, left_q == 1, left_q - 4'd1};
    end
    if (start) begin
      {awvalid_q, wvalid_q} <= '1;
      awaddr_q <= byte_address(base_i, burst.address);
      {awlen_q, left_q, wlast_q} <= {{2{burst.length}}, burst.length == 0};
    end
    if (rst_i) {awvalid_q, wvalid_q} <= '0;
  end

  assign {axi_o.awvalid, axi_o.awaddr, axi_o.awlen} = {awvalid_q, awaddr_q, 8'(awlen_q)};
  assign {axi_o.wvalid, axi_o.wlast} = {wvalid_q, wlast_q};

  yolo_fifo u_answers (
    .clk_i, .rst_i, .push_i(start), .data_i(burst.closes), .room_o(answers_room),
    .pop_i(answered_q), .valid_o(unused[3]), .data_o(answer_closes), .empty_o(answers_empty)
  );

  always_ff @(posedge clk_i) begin
    answered_q <= axi_i.bvalid && !rst_i;
    stored_o <= answered_q && answer_closes;
    state_o <= '{idle: !store_i.valid && !placed_q.valid && !checked_q.valid && words_empty &&
                       answers_empty,
                 moved: axi_i.bvalid, error: axi_i.bvalid && axi_i.bresp != 0};
  end
endmodule
