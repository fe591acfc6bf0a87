// The AXI4-Lite registers of a Vitis ap_ctrl_hs kernel. They always answer, whatever the core does.
module yolo_control
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  control_in_t  axi_i,
  output control_out_t axi_o,
  output logic         interrupt_o,

  output arguments_t   arguments_o,  // Ignores writes during a run.
  output logic         start_o,      // Until done_i.
  output logic         cancel_o,     // The software reset, until idle_i.
  input  logic         idle_i,
  input  logic         done_i,
  input  outcome_e     outcome_i
);
  localparam int ArgumentWords = $bits(arguments_t) / 32;

  logic [ArgumentWords-1:0][3:0][7:0] arguments_q;
  logic done_q, global_enable_q;
  logic [1:0] enable_q, pending_q;  // For done and ready, which here coincide.
  logic write_q, bvalid_q, read_q, rvalid_q;
  logic [31:0] rdata_q;

  // The master holds its address and data until they are taken, so they need no registers.
  function automatic logic writes(int register, int lane);
    return write_q && int'(axi_i.awaddr) == register && axi_i.wstrb[lane%4];
  endfunction
  function automatic logic sets(int control_bit);
    return writes(ControlRegister, control_bit / 8) && axi_i.wdata[control_bit];
  endfunction

  always_ff @(posedge clk_i) begin
    write_q <= axi_i.awvalid && axi_i.wvalid && !write_q && !bvalid_q;
    bvalid_q <= write_q || (bvalid_q && !axi_i.bready);
    read_q <= axi_i.arvalid && !read_q && !rvalid_q;
    rvalid_q <= read_q || (rvalid_q && !axi_i.rready);
    if (rst_i) {write_q, bvalid_q, read_q, rvalid_q} <= '0;
  end

  assign axi_o = '{awready: write_q, wready: write_q, bvalid: bvalid_q, bresp: 0,
                   arready: read_q, rvalid: rvalid_q, rdata: rdata_q, rresp: 0};
  assign arguments_o = arguments_q;

  always_ff @(posedge clk_i) begin
    for (int word = 0; word < ArgumentWords; word++) begin
      for (int lane = 0; lane < 4; lane++) begin
        if (idle_i && writes(FirstArgumentRegister + 4 * word, lane)) begin
          arguments_q[word][lane] <= axi_i.wdata[8*lane+:8];
        end
      end
    end
    if (read_q && int'(axi_i.araddr) == ControlRegister) done_q <= 0;
    if (sets(StartBit)) start_o <= 1;
    if (writes(GlobalInterruptRegister, 0)) global_enable_q <= axi_i.wdata[0];
    if (writes(InterruptEnableRegister, 0)) enable_q <= axi_i.wdata[1:0];
    if (writes(InterruptStatusRegister, 0)) pending_q <= pending_q ^ axi_i.wdata[1:0];
    if (done_i) {start_o, done_q, pending_q} <= {2'b01, pending_q | enable_q};
    cancel_o <= sets(ResetBit) || (cancel_o && !idle_i);
    interrupt_o <= global_enable_q && pending_q != 0;
    if (rst_i || cancel_o) {start_o, done_q, pending_q} <= '0;
    if (rst_i) {cancel_o, global_enable_q, enable_q, arguments_q} <= '0;
  end

  logic [31:0] rdata_d;
  logic [ControlAddressBits-1:0] araddr_q;
  logic [ArgumentWords-1:0] reads_argument_q;

  always_ff @(posedge clk_i) begin
    araddr_q <= axi_i.araddr;
    for (int word = 0; word < ArgumentWords; word++) begin
      reads_argument_q[word] <= int'(axi_i.araddr) == FirstArgumentRegister + 4 * word;
    end
  end

  always_comb begin
    rdata_d = '0;
    case (int'(araddr_q))
      ControlRegister: begin
        rdata_d[StartBit] = start_o;
        rdata_d[DoneBit] = done_q;
        rdata_d[IdleBit] = idle_i && !start_o;
        rdata_d[ReadyBit] = done_q;
        rdata_d[ResetBit] = cancel_o;
      end
      GlobalInterruptRegister: rdata_d = 32'(global_enable_q);
      InterruptEnableRegister: rdata_d = 32'(enable_q);
      InterruptStatusRegister: rdata_d = 32'(pending_q);
      IdentityRegister: rdata_d = Identity;
      OutcomeRegister: rdata_d = 32'(outcome_i);
      default: ;
    endcase
    for (int word = 0; word < ArgumentWords; word++) begin
      rdata_d |= arguments_q[word] & {32{reads_argument_q[word]}};
    end
  end

  always_ff @(posedge clk_i) if (read_q) rdata_q <= rdata_d;
endmodule
