// Counts what the array does in each cycle, and turns the counts into reports: the run's at the
// start of the buffer, and the layers' after it.
module yolo_reporter
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic      clk_i,
  input  logic      rst_i,  // Between runs.
  input  activity_t activity_i,
  input  outcome_e  outcome_i,

  input  logic      layer_i,
  input  logic      run_i,
  output logic      ready_o,
  output store_t    store_o
);
  localparam int Words = ReportBytes / WordBytes;

  logic [31:0] cycles_q, busy_q, input_stall_q, weight_stall_q, output_stall_q;
  activity_t activity_q;
  report_t report;
  word_t [Words-1:0] words_q;
  logic [Words-1:0] left_q;
  address_t address_q, next_address_q;

  assign report = '{identity: Identity, outcome: 32'(outcome_i), cycles: cycles_q, busy: busy_q,
                    input_stall: input_stall_q, weight_stall: weight_stall_q,
                    output_stall: output_stall_q};

  always_ff @(posedge clk_i) begin
    activity_q <= activity_i;
    cycles_q <= cycles_q + 1;
    if (activity_q.busy) busy_q <= busy_q + 1;
    if (activity_q.input_stall) input_stall_q <= input_stall_q + 1;
    if (activity_q.weight_stall) weight_stall_q <= weight_stall_q + 1;
    if (activity_q.output_stall) output_stall_q <= output_stall_q + 1;
    if (rst_i) {cycles_q, busy_q, input_stall_q, weight_stall_q, output_stall_q} <= '0;
  end

  logic layer_q, capture_q;  // The last step is counted two cycles after it is taken.

  always_ff @(posedge clk_i) begin
    {capture_q, layer_q} <= {layer_q, layer_i};
    words_q <= words_q >> WordBits;
    left_q <= left_q >> 1;
    if (capture_q || run_i) begin
      words_q <= (8 * ReportBytes)'(report);
      left_q <= '1;
      address_q <= run_i ? '0 : next_address_q;
      next_address_q <= next_address_q + address_t'(Words);
    end
    if (rst_i) {capture_q, layer_q, left_q, next_address_q} <= {(Words + 2)'(0), address_t'(Words)};
  end

  assign ready_o = !layer_q && !capture_q && !left_q[0];
  assign store_o = '{valid: left_q[0], closes: !left_q[1], address: address_q, data: words_q[0]};
endmodule
