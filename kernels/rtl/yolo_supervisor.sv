// Takes a run from start to done, and sees that it ends whatever the program and the bus do.
//
//   Idle -> Prepare -> Run -> Settle -> Report -> Done -> Idle
//
// Prepare waits out transfers that an abandoned run left open. A fault or a cancel goes from Run to
// Settle, where open transfers end. A silent bus goes straight to Done.
module yolo_supervisor
  import yolo_isa_pkg::*;
#(
  parameter int PatienceBits = 18  // It waits 2^this cycles for any sign of life.
) (
  input  logic     clk_i,
  input  logic     rst_i,

  input  logic     start_i,
  input  logic     cancel_i,
  output logic     idle_o,
  output logic     done_o,
  output outcome_e outcome_o,

  input  outcome_e verdict_i,  // Anything but IsRunning ends the run.
  input  logic     moved_i,
  input  logic     ports_idle_i,
  input  logic     bus_error_i,
  output logic     halt_o,     // Holds all else in reset.
  output logic     report_o    // Asks for the run's report.
);
  typedef enum logic [2:0] {Idle, Prepare, Run, Settle, Report, Done} state_e;

  state_e state_q, state_d;
  logic [PatienceBits:0] quiet_q;
  logic [3:0] age_q;  // Of the state, until what it set off has shown in ports_idle_i.
  logic settled, expired, changed_q;

  assign settled = &age_q && ports_idle_i;
  assign expired = quiet_q[PatienceBits] && !changed_q;

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Idle:    if (start_i && !cancel_i) state_d = Prepare;
      Prepare: if (settled) state_d = Run;
      Run:     if (verdict_i != IsRunning || cancel_i || expired) state_d = Settle;
      Settle:  if (settled) state_d = cancel_i ? Idle : Report;
      Report:  if (settled) state_d = Done;
      default: state_d = Idle;
    endcase
    if (expired && state_q inside {Prepare, Settle, Report}) state_d = Done;
  end

  always_ff @(posedge clk_i) begin
    state_q <= state_d;
    changed_q <= state_d != state_q;
    quiet_q <= moved_i || changed_q || idle_o ? '0 : quiet_q + 1;
    age_q <= state_d != state_q ? '0 : age_q + 4'(!(&age_q));
    halt_o <= state_d != Run;
    if (state_q == Prepare) outcome_o <= IsRunning;
    if (state_q == Run) outcome_o <= expired ? IsStalled : verdict_i;
    if (state_q == Report && bus_error_i) outcome_o <= IsBusError;
    if (state_q != Run && state_d == Done && expired) outcome_o <= IsBusSilent;
    if (rst_i) {state_q, halt_o, outcome_o} <= {Idle, 1'b1, IsRunning};
  end

  assign idle_o = state_q == Idle;
  assign done_o = state_q == Done;
  assign report_o = state_q == Report && changed_q;
endmodule
