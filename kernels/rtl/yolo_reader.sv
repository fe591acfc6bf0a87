// Reads runs of words through one AXI4 port, in order, with several bursts in flight. It never
// holds up the data channel, which would block others on a shared interconnect: ask only for what
// can be taken.
module yolo_reader
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        halt_i,  // Drops the run. Open bursts still end as AXI demands.
  input  logic [63:0] base_i,
  output port_state_t state_o,

  input  logic        start_i,
  output logic        ready_o,
  input  address_t    address_i,
  input  logic [18:0] words_i,

  output logic        valid_o,
  output word_t       data_o,

  output read_out_t   axi_o,
  input  read_in_t    axi_i
);
  address_t address_q;
  logic [18:0] left_q;
  logic [4:0] open_q;  // Its top bit stops further bursts.
  logic [4:0] to_boundary;
  logic ends_run, issue, finish;

  assign to_boundary = 5'(BurstWords) - 5'(address_q[3:0]);
  assign ends_run = left_q[18:5] == 0 && left_q[4:0] <= to_boundary;
  assign issue = !ready_o && !halt_i && !open_q[4] && (!axi_o.arvalid || axi_i.arready);
  assign finish = axi_i.rvalid && axi_i.rlast;

  always_ff @(posedge clk_i) begin
    if (axi_i.arready) axi_o.arvalid <= 0;
    if (issue) begin
      axi_o.arvalid <= 1;
      axi_o.araddr <= byte_address(base_i, address_q);
      axi_o.arlen <= {3'd0, (ends_run ? left_q[4:0] : to_boundary) - 5'd1};
      address_q <= {address_q[27:4] + 24'd1, 4'd0};
      left_q <= left_q - 19'(to_boundary);
      ready_o <= ends_run;
    end
    if (ready_o) begin
      address_q <= address_i;
      left_q <= words_i;
      ready_o <= !start_i;
    end
    if (issue != finish) open_q <= issue ? open_q + 1 : open_q - 1;
    if (halt_i) ready_o <= 1;
    if (rst_i) {axi_o.arvalid, open_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    valid_o <= axi_i.rvalid && !halt_i;
    data_o <= axi_i.rdata;
    state_o <= '{idle: open_q == 0 && !issue, moved: axi_i.rvalid,
                 error: axi_i.rvalid && axi_i.rresp != 0};
  end
endmodule
